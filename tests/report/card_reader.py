"""Works a printed card as a person would: from its words alone, in exact arithmetic.

It imports nothing of provefit. A row is a dict of numbers, booleans, texts and None.
"""

import datetime as dt
import operator
import re
from fractions import Fraction
from typing import NamedTuple

RELATIONS = {
    "below": operator.lt,
    "before": operator.lt,
    "at most": operator.le,
    "not after": operator.le,
    "above": operator.gt,
    "after": operator.gt,
    "at least": operator.ge,
    "not before": operator.ge,
}
VALUE = r"\d{4}-\d\d-\d\d(?: [\d:.]+)?|[-+]?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?|true|false"
QUOTED = r'"(?:[^"]|"")*"'


def read(text):
    """A function from a row to its label."""
    opening, *blocks = text.split("\n\n")
    if constant := re.match(r'Predict "(.*)" for every row', opening):
        return lambda row: constant[1]
    if "add up the points" in " ".join(opening.split()):
        chart = Chart(text)
        return lambda row: chart.work(row).label
    lines = re.sub(r"\n {8}(?=and )", " ", blocks[0]).splitlines()
    prose = " ".join(" ".join(blocks[1:]).split())
    forms = {
        "Take the first rule": rule_list,
        "Follow the conditions": tree,
        "each value by its weight": weights,
        "Compare a row": cases,
    }
    (form,) = (form for words, form in forms.items() if words in " ".join(opening.split()))
    return lambda row: form(lines, prose, {name: exact(cell) for name, cell in row.items()})


def exact(cell):
    return cell if cell is None or isinstance(cell, str) else Fraction(repr(float(cell)))


def value(text):
    if text in ("true", "false"):
        return int(text == "true")
    if re.match(r"\d{4}-", text):
        since = dt.datetime.fromisoformat(text) - dt.datetime(1970, 1, 1)
        return Fraction(since // dt.timedelta(microseconds=1), 86_400 * 10**6)
    return Fraction(text.replace(",", ""))


def columns_of(line):
    return re.split(r"  +", line.strip())


def unquoted(text):
    return text[1:-1].replace('""', '"') if text.startswith('"') else text


def split(text, separator):
    """The pieces between separators that stand outside quotes."""
    pieces, start = [], 0
    for found in re.finditer(f"{QUOTED}|(?P<cut>{separator})", text):
        if found["cut"]:
            pieces.append(text[start : found.start()])
            start = found.end()
    return [*pieces, text[start:]]


def subject(text, row):
    """The cell that the text begins by naming, and the rest of the text."""
    if quoted := re.match(QUOTED, text):
        return row[unquoted(quoted[0])], text[quoted.end() :]
    name = max((name for name in row if text.startswith(name)), key=len)
    return row[name], text[len(name) :]


def holds(text, row, if_missing=False):
    bare = re.sub(r"(, or (is )?missing| \(or (is )?missing\))$", "", text)
    cell, rest = subject(bare, row)
    if rest in (" is missing", " is not missing"):
        return (cell is None) == (rest == " is missing")
    if cell is None:
        return if_missing or bare != text
    if rest in (" is true", " is false"):
        return cell == (rest == " is true")
    if listed := re.fullmatch(" is (not |neither )?(.*)", rest):
        return (cell in map(unquoted, split(listed[2], ", | n?or "))) != bool(listed[1])
    relation, limit = re.fullmatch(f" ({'|'.join(RELATIONS)}) ({VALUE})", rest).groups()
    return RELATIONS[relation](cell, value(limit))


def all_hold(text, row):
    return all(holds(test, row) for test in split(text, ",? and "))


def highest(lines, amount):
    classes = columns_of(lines[0])
    totals = [0] * len(classes)
    for words, *numbers in map(columns_of, lines[1:]):
        share = 1 if words == "Start from" else amount(words)
        totals = [total + share * value(n) for total, n in zip(totals, numbers, strict=True)]
    return classes[totals.index(max(totals))]


def rule_list(lines, prose, row):
    for words, label in map(columns_of, lines):
        if words == "otherwise" or all_hold(re.sub(r"^\d+\. (else )?if ", "", words), row):
            return label.removeprefix("-> ")
    raise AssertionError("no rule takes the row")


def leaf(lines, prose, row):
    """The label and the leaf's number. Exactly one branch of each fork must take the row."""
    pattern = r"  ((?:\|   )*)(.*?)(?:  ->  (.*)  \(leaf (\d+)\))?"
    twigs = [re.fullmatch(pattern, line).groups() for line in lines]
    side = re.search("A missing cell takes the (first|second) of", prose)
    while True:
        first, second = (i for i, twig in enumerate(twigs) if twig[0] == twigs[0][0])
        branches = {"first": twigs[first:second], "second": twigs[second:]}
        ((_, _, label, number), *twigs), *others = (
            branch
            for name, branch in branches.items()
            if holds(branch[0][1], row, if_missing=bool(side) and side[1] == name)
        )
        assert not others
        if number:
            return label, int(number)


def tree(lines, prose, row):
    return leaf(lines, prose, row)[0]


def amount(words, row):
    if filled := re.fullmatch(rf"(.*) \(missing counts as ({VALUE})\)", words):
        cell = row[filled[1]]
        return value(filled[2]) if cell is None else cell
    return holds(words, row)


def weights(lines, prose, row):
    if "the highest score, or the first of them in a tie" in prose:
        return highest(lines, lambda words: amount(words, row))
    score = sum(amount(words, row) * value(n) for words, n in map(columns_of, lines))
    found = re.search(rf'Predict "(.*?)" if the score is above ({VALUE}), and "(.*?)" other', prose)
    return found[1] if score > value(found[2]) else found[3]


def cases(lines, prose, row):
    *cells, radii, labels = map(columns_of, lines[1:])
    for case in range(1, len(radii)):
        gaps = [abs(amount(line[0], row) - value(line[case])) for line in cells]
        radius = value(radii[case])
        if "square root of the sum of the squares" in prose:
            near = sum(gap * gap for gap in gaps) <= radius * radius
        else:
            near = (max if "is the largest of" in prose else sum)(gaps) <= radius
        if near:
            return labels[case]
    return re.search(r'If no case is near, predict "(.*?)"\.', prose)[1]


class Worked(NamedTuple):
    total: int | None
    label: str
    band: str | None = None
    action: str | None = None


class NoBox(Exception):
    """The chart has no place for a value."""


class Chart:
    """A look-up chart, with whatever is printed under it."""

    def __init__(self, text):
        _, chart, *rest = text.split("\n\n")
        tables = {}  # a wide table comes in several pieces with the same headings
        for piece in (piece for piece in map(turned, rest) if "total" in piece):
            for heading, cells in piece.items():
                tables.setdefault(tuple(piece), {}).setdefault(heading, []).extend(cells)
        self.tables = list(tables.values())
        self.prose = " ".join(" ".join(rest).split())
        self.several = "for each class" in " ".join(text.split("\n\n")[0].split())
        self.entries = []
        for block in re.split(r"\n(?=  \S)", chart):
            lines = [
                re.fullmatch(r"  (?:(?:  )?(\S.*?))?(?:   +(.*))?", x) for x in block.split("\n")
            ]
            title = " ".join(line[1] for line in lines if line[1])
            self.entries.append((title, self._boxes([columns_of(x[2]) for x in lines if x[2]])))

    def _boxes(self, cells):
        """The points of each box by class; None stands for the one total."""
        boxes, names = {}, None
        for row in cells:
            if self.several:
                is_points = (
                    names
                    and len(row) == len(names) + 1
                    and not re.match(VALUE, row[0])
                    and all(cell.isdigit() for cell in row[1:])
                )
                label, numbers = row[0], row[1:]
            else:
                is_points, label, numbers = names and names[0] not in boxes, None, row
            if not is_points:
                names = row
                continue
            for name, number in zip(names, numbers, strict=True):
                assert re.fullmatch(r"[\d,]+", number)
                boxes.setdefault(name, {})[label] = int(value(number))
        return boxes

    def work(self, row):
        row, totals = {name: exact(cell) for name, cell in row.items()}, {}
        for title, boxes in self.entries:
            for label, points in boxes[self._box(title, boxes, row)].items():
                totals[label] = totals.get(label, 0) + points
        if self.several:
            return Worked(None, max(totals, key=totals.get))
        total, said = totals[None], {}
        for table in self.tables:
            place = self._find(total, table["total"])
            said = {name: cells[place] for name, cells in table.items()} | said
        label = said.get("predict", said.get("decide"))
        cut = rf'Predict "(.*?)" at (?:any total|({VALUE}) points? or more, and "(.*?)" other)'
        if found := re.search(cut, self.prose):
            label = found[1] if total >= value(found[2] or "0") else found[3]
        return Worked(total, label, said.get("total"), said.get("decide"))

    def _box(self, title, boxes, row):
        if title == "Every row":
            return "start with"
        if "both" in boxes or "either" in boxes:
            met = self._demands(title, " and " if "both" in boxes else " or ", row)
            return list(boxes)[not (all if "both" in boxes else any)(met)]
        name, rest = named(title, row)
        if rest.startswith(" if ") and not self._meets(rest[4:], row):
            return "otherwise"
        names = [box for box in boxes if box != "otherwise"]
        return names[self._find(self._counted_as(name, row[name], names), names)]

    def _demands(self, title, word, row):
        starts = "|".join(re.escape(name) for name in row)
        (joint,) = re.finditer(f"{word}(?=(?:{starts}) is )", title)
        return [self._meets(text, row) for text in (title[: joint.start()], title[joint.end() :])]

    def _meets(self, text, row):
        name, rest = named(text, row)
        values = rest.removeprefix(" is ").removesuffix(" (or not known)")
        if row[name] is None or values == "not known":
            return row[name] is None and "not known" in rest
        if values in ("known", "never so"):
            return values == "known"
        if excluded := re.match("(?:not|neither) (.*)", values):
            return not takes(excluded[1], row[name])
        return takes(values, row[name])

    def _counted_as(self, name, cell, boxes):
        stand_in = re.search(rf"(?:counts as|;) ([^;]*?) for {re.escape(name)}[;.]", self.prose)
        if isinstance(cell, str) and stand_in and not any(takes(box, cell) for box in boxes):
            return unquoted(stand_in[1])
        return cell

    def _find(self, cell, boxes):
        """The place of the one box that takes the cell."""
        found = [i for i, box in enumerate(boxes) if takes(box, cell)]
        if not found and cell is not None and "any other" in boxes:
            return boxes.index("any other")
        if not found:
            raise NoBox(cell, boxes)
        (place,) = found
        return place


def turned(block):
    """A table whose headings run down its left side."""
    return {first: rest for first, *rest in map(columns_of, block.splitlines())}


def named(text, row):
    name = max((name for name in row if text.startswith(name)), key=len)
    return name, text[len(name) :]


def takes(box, cell):
    if cell is None or box in ("not known", "any other"):
        return cell is None and box == "not known"
    if box == "any value":
        return True
    if isinstance(cell, str):
        return cell in map(unquoted, split(box, ", | n?or "))
    if box in ("no", "yes"):
        return cell == (box == "yes")
    v = f"({VALUE})"
    for pattern, relations in {
        f"(?:under|before) {v}": [operator.lt],
        f"up to {v}": [operator.le],
        f"(?:over|after) {v}": [operator.gt],
        f"{v} or (?:more|later)": [operator.ge],
        f"{v} to {v}": [operator.ge, operator.le],
        f"{v} to <{v}": [operator.ge, operator.lt],
        f"(?:over|after) {v} to {v}": [operator.gt, operator.le],
        f"(?:over|after) {v} to <{v}": [operator.gt, operator.lt],
        v: [operator.eq],
    }.items():
        if found := re.fullmatch(pattern, box):
            return all(r(cell, value(x)) for r, x in zip(relations, found.groups(), strict=True))
    raise AssertionError(f"no reader could make out the box {box!r}")
