"""Applies a printed rule as a reader would: from the text alone."""

import datetime as dt
import math
import re

from tests.report import card_reader


def cells_of(table, row):
    """A row as its owner knows it: None where missing, text for a category."""
    cells = {}
    for j, column in enumerate(table.columns):
        value = float(table.values[row, j])
        text = column.kind == "category" and not math.isnan(value)
        cells[column.name] = table.levels[j][int(value)] if text else value
    return {name: None if value != value else value for name, value in cells.items()}


def number(text):
    if text in ("true", "false"):
        return float(text == "true")
    if re.match(r"\d{4}-\d\d-\d\d", text):
        return (dt.datetime.fromisoformat(text) - dt.datetime(1970, 1, 1)) / dt.timedelta(days=1)
    return float(text.removeprefix("day "))


def grid(text, corner):
    """The tables whose first heading starts with `corner`, as {first cell: {heading: cell}}."""
    rows = {}
    for block in text.split("\n\n"):
        if not block.startswith(f"  {corner}"):
            continue
        header, *lines = block.splitlines()
        headings = list(re.finditer(r"\S+(?: \S+)*", header))
        for line in lines:
            first, *cells = re.finditer(r"\S+(?: \S+)*", line)
            for cell in cells:
                above = (h for h in headings if cell.start() == h.start() or cell.end() == h.end())
                rows.setdefault(first[0], {})[next(above)[0]] = cell[0]
    return rows


def read(name, cells, columns):
    if name in cells:
        fill = columns.get(name, {}).get("if missing", "0")
        return number(fill) if cells[name] is None else cells[name]
    column, state = name.split(" is ")
    return float(cells[column] == (None if state == "missing" else state.strip('"')))


def scale(x, entry):
    def sqrt(x):
        return math.copysign(math.sqrt(abs(x)), x)

    return eval(entry.get("scaled value z", "x"), {"x": x, "sqrt": sqrt})


def tree(text, cells):
    """The label and the leaf's number."""
    _, outline, *rest = text.split("\n\n")
    row = {name: card_reader.exact(cell) for name, cell in cells.items()}
    return card_reader.leaf(outline.splitlines(), " ".join(" ".join(rest).split()), row)


def spheres(text, cells):
    columns, flat = grid(text, "column"), " ".join(text.split())
    a = [scale(read(name, cells, columns), entry) for name, entry in columns.items()]
    for i, sphere in grid(text, "sphere").items():
        b = [scale(number(entry[f"centre {i}"]), entry) for entry in columns.values()]
        if distance(flat, a, b) <= float(sphere["radius"]):
            return sphere["predicts"]
    return re.search(r'and "([^"]*)" for any other row', flat)[1]


def distance(text, a, b):
    gaps = [abs(x - y) for x, y in zip(a, b, strict=True)]
    if "sqrt(sum((a - b)^2))" in text:
        return math.sqrt(sum(gap * gap for gap in gaps))
    if "sum(abs(a - b))" in text:
        return sum(gaps)
    if "max(abs(a - b))" in text:
        return max(gaps)
    assert "1 - sum(a * b) / sqrt(sum(a^2) * sum(b^2))" in text
    return 1 - sum(x * y for x, y in zip(a, b, strict=True)) / math.hypot(*a) / math.hypot(*b)


def plane(text, cells):
    columns, flat = grid(text, "column"), " ".join(text.split())
    assert "k(a, b) = -sum((a - b)^2) / 2" in flat

    def k(end):
        return -sum(
            (scale(read(name, cells, columns), entry) - scale(number(entry[end]), entry)) ** 2 / 2
            for name, entry in columns.items()
        )

    past = k("head 1") - k("tail 1") >= float(grid(text, "plane")["1"]["threshold"])
    return re.findall(r'"([^"]*)"', flat)[not past]


def linear(text, cells):
    columns, flat = grid(text, "column"), " ".join(text.split())
    z = {name: scale(read(name, cells, columns), entry) for name, entry in columns.items()}

    def score(heading):
        return sum(float(entry[heading]) * z[name] for name, entry in columns.items())

    if bases := grid(text, "class"):
        return max(bases, key=lambda label: float(bases[label]["base"]) + score(f'for "{label}"'))
    above, other, base = re.match(r'Predict "(\w+)".*?"(\w+)".*?The score is (\S+)', flat).groups()
    return above if float(base) + score("weight") > 0 else other


def prototypes(text, cells):
    columns, features, flat = grid(text, "column"), grid(text, "feature"), " ".join(text.split())
    f = {name: read(name, cells, columns) for name in columns}
    f |= {f"z({name})": scale(f[name], entry) for name, entry in columns.items()}
    above, other, base = re.match(r'Predict "(\w+)".*?"(\w+)".*?The score is (\S+)', flat).groups()
    score = float(base)
    for heading, gamma in features.pop("(gamma)").items():
        i = heading.removeprefix("prototype ")
        squares = sum(
            ((f[name] - number(row[f"prototype {i}"])) / float(row["scale"])) ** 2
            for name, row in features.items()
            if "scale" in row
        )
        closeness = math.exp(-float(gamma) * squares)
        score += float(features[f"closeness {i}"]["weight"]) * closeness
    return above if score > 0 else other
