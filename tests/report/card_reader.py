"""Works a printed card as a person would: from its words alone, in exact arithmetic.

It imports nothing of provefit. A row is a dict of numbers, booleans, texts and None.
"""

import datetime as dt
import operator
import re
from fractions import Fraction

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
    lines = re.sub(r"\n {8}(?=(and|if|times) )", " ", blocks[0]).splitlines()
    prose = " ".join(" ".join(blocks[1:]).split())
    forms = {
        "Add up the points": points,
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


def times(text, row):
    """How often a row earns a line."""
    product = 1
    for test in split(text, ",? and |, if |, times "):
        cell, rest = subject(test, row)
        steps = re.fullmatch(
            rf", each full ({VALUE})(?: days)?(?: from ({VALUE}))? up to ({VALUE})"
            rf"(?: \(missing counts as ({VALUE})\))?",
            rest,
        )
        if not steps:
            product *= holds(test, row)
            continue
        width, start, end = value(steps[1]), value(steps[2] or "0"), value(steps[3])
        if cell is None:
            cell = value(steps[4]) if steps[4] else start
        product *= max(min(cell, end) - start, 0) // width
    return product


def highest(lines, amount):
    classes = columns_of(lines[0])
    totals = [0] * len(classes)
    for words, *numbers in map(columns_of, lines[1:]):
        share = 1 if words in ("Every row", "Start from") else amount(words)
        totals = [total + share * value(n) for total, n in zip(totals, numbers, strict=True)]
    return classes[totals.index(max(totals))]


def points(lines, prose, row):
    if "the most points, or the first of them in a tie" in prose:
        return highest(lines, lambda words: times(words, row))
    total = sum(times(words, row) * value(n) for words, n in map(columns_of, lines))
    found = re.search(rf'Predict "(.*?)" at ({VALUE}) points? or more, and "(.*?)" other', prose)
    return found[1] if total >= value(found[2]) else found[3]


def rule_list(lines, prose, row):
    for words, label in map(columns_of, lines):
        if words == "otherwise" or times(re.sub(r"^\d+\. (else )?if ", "", words), row):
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
