"""The formats of statistical packages, which also say what a column means."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from provefit._tables.cells import MOMENT, TEXT, Cells, as_text, from_objects, from_pandas, plain
from provefit._tables.readers.source import Chunk, Expected, Source, numbered, read_as
from provefit._tables.spelling import Place, cell_text, check_size, clean, level_text, listed
from provefit._tables.table import Column

# How each kind of file starts, with the suffix of pyreadstat's function for it.
PACKAGES = {
    rb"\$FL[23]": ("SPSS", "sav"),
    rb".{40}ASCII SPSS PORT FILE": ("SPSS", "por"),
    rb"<stata_dta>|[h-s][\x01\x02]\x01": ("Stata", "dta"),
    rb"\0{12}\xc2\xea\x81\x60": ("SAS", "sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": ("SAS", "xport"),
}
# For each package: its first day, and how its formats of dates begin, with the seconds in a tick.
# A duration has another format, and stays a number of seconds.
_CALENDARS: dict[str, tuple[str, dict[str, float]]] = {
    "SPSS": ("1582-10-14", {"[AEJS]?DATE|QYR|MOYR|WKYR|YMDHMS": 1}),
    "Stata": ("1960-01-01", {"%-?t?d": 86_400, "%-?tc": 0.001}),
    "SAS": (
        "1960-01-01",
        {
            "DATE(TIME|AMPM)|DTDATE|MDYAMPM|NLDATM|(E|B|IS)8601D[TNZ]": 1,
            "DATE|DDMMYY|MMDDYY|YYM|MMYY|MONYY|YYQ|JULIAN": 86_400,
            "WORDDAT|WEEKDAT|NLDATE|(E|B|IS)8601DA": 86_400,
        },
    ),
}
ARFF = re.compile(r"(?:[ \t]*(?:%[^\r\n]*)?[\r\n])*[ \t]*@relation\s", re.IGNORECASE)
_ATTRIBUTE = r"""(?im)^([ \t]*@attribute\s+('.*?'|".*?"|\S+)\s+)"""
_DATE_FIELDS = {"yyyy": "%Y", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S", "'": ""}


def read_package(path: Path, name: str, start: bytes, expected: Expected) -> Source:
    import pyreadstat

    (package, suffix), keeps = PACKAGES[start], expected.habits.keep_meanings
    read = getattr(pyreadstat, f"read_{suffix}")
    catalogs = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
    with read_as(name, package):
        about = read(path, metadataonly=True)[1]
        check_size(name, about.number_rows or 0, about.number_columns)
        frame, about = read(path, disable_datetime_conversion=keeps)
        labels = about.variable_value_labels
        if package == "SAS" and (catalog := next(filter(Path.is_file, catalogs), None)):
            formats = pyreadstat.read_sas7bcat(catalog)[1].value_labels
            labels = {column: formats.get(key) for column, key in about.variable_to_label.items()}
    source, columns = Source(name, list(map(clean, frame)), True, iter(()), length=len(frame)), []
    for heading, series in frame.items():
        place = Place(name, clean(heading))
        if about.readstat_variable_types.get(heading) == "float" and series.dtype.kind == "f":
            series = series.astype("f4")
        cells = plain(from_pandas(series, place), place, literal=not keeps)
        label = clean(about.column_names_to_labels.get(heading) or "")
        source.meanings[place.column] = Column(place.column, label=label)
        if words := labels.get(heading):
            ordinal = keeps and about.variable_measure.get(heading) == "ordinal"
            cells = _labelled(cells, words, ordinal, place, expected, source)
        elif keeps and cells.type != TEXT:
            cells = _dated(cells, package, about.original_variable_types.get(heading) or "")
        columns.append(cells)
    source.chunks = iter([Chunk(columns, numbered(0, len(frame)))])
    return source


def _dated(cells: Cells, package: str, form: str) -> Cells:
    first_day, ticks = _CALENDARS[package]
    for start, seconds in ticks.items():
        if re.match(start, form, re.IGNORECASE):
            since = pc.round(pc.multiply(cells.cast(pa.float64()), seconds * 1e3))
            micros = pc.multiply(since.cast(pa.int64(), safe=False), 1000)
            return pc.add(micros, np.datetime64(first_day, "us").astype(np.int64)).cast(MOMENT)
    return cells


def _labelled(
    cells: Cells,
    words: dict[Any, str],
    ordinal: bool,
    at: Place,
    expected: Expected,
    source: Source,
) -> Cells:
    """The cells as their labels or as their codes. What those mean is added to `source`."""
    column, kind = source.meanings[at.column], expected.kind_of(at.column)
    used = set(cells.unique().to_pylist()) - {None, ""}
    numbers = sorted(x for x in words if not isinstance(x, str))
    whole, levels = used <= words.keys(), {code: level_text(word) for code, word in words.items()}
    ordinal &= whole and not expected.columns and len(set(levels.values())) == len(numbers) > 1
    if kind == "category" or ordinal or expected.is_ordered(at.column) or (kind is None and whole):
        codes = {cell_text(code): level for code, level in levels.items()}
        apart = tuple((code, level) for code, level in codes.items() if code not in codes.values())
        column = replace(column, codes=apart)
        if ordinal:
            scale = _scale(numbers)
            aside = tuple(
                x for code in numbers if code not in scale for x in (cell_text(code), levels[code])
            )
            order = tuple((levels[code], float(code)) for code in scale)
            column = replace(column, order=order, missing=aside)
        coded = as_text(cells).dictionary_encode()
        named = dict(zip(map(cell_text, words), words.values(), strict=True))
        texts = pa.array([named.get(x, x) for x in coded.dictionary.to_pylist()], TEXT)
        cells = texts.take(coded.indices).dictionary_encode()
    elif kind is None and numbers and (some := [x for x in numbers if x in used]):
        low, high = min(amounts := used - words.keys()), max(amounts)
        alone = [
            x for x in some if (x < min(low, 0) or x > high + 1) and not words[x][:1].isdigit()
        ]
        column = replace(column, missing=tuple(map(cell_text, alone)))
        shown = listed([f"{cell_text(x)}={words[x]}" for x in alone or some], 4)
        source.notices.append(
            f"{at}: {shown} is read as missing; if it is an amount, use {at.type_flag('number')}"
            if alone
            else f"{at} is read as its codes, since only some have labels: {shown}; use --missing "
            f"for one that means no answer, or {at.type_flag('category')}"
        )
    source.meanings[at.column] = column
    return cells


def _scale(codes: list[float]) -> list[float]:
    """Without the codes for no answer, such as 8 and 9 after 1 to 5, or -9 before them."""
    ends = (
        i
        for i in range(2, len(codes))
        if codes[i] > codes[i - 1] + 1 and re.fullmatch("[789]+", cell_text(codes[i]))
    )
    scale = codes[: next(ends, len(codes))]
    return [x for x in scale if x >= 0 or (x + 1 in scale and 0 in scale)] or scale


def read_arff(path: Path, name: str, encoding: str, expected: Expected) -> Source:
    import arff

    text, forms = path.read_text(encoding), {}
    if expected.habits.keep_meanings:
        dated = re.findall(_ATTRIBUTE + r"""date[ \t]+["']?(.*?)["']?[ \t]*$""", text)
        forms = {column.strip("'\""): form for _, column, form in dated if form}
        # The library cuts the fraction off an "integer", which Weka reads as any number.
        text = re.sub(_ATTRIBUTE + r"integer\b.*", r"\1numeric", text)
        text = re.sub(r"(?m),+[ \t]*$", "", text)
    with read_as(name, "ARFF"):
        # The library reads no dates, so they go by way of text.
        content, columns = arff.loads(re.sub(_ATTRIBUTE + r"date\b.*", r"\1string", text)), []
        for j, (column, kind) in enumerate(content["attributes"]):
            cells = from_objects([row[j] for row in content["data"]], Place(name, column))
            if not re.sub(f"{'|'.join(_DATE_FIELDS)}|[\\WT]", "", form := forms.get(column, "?x")):
                form = re.sub("|".join(_DATE_FIELDS), lambda field: _DATE_FIELDS[field[0]], form)
                cells = pc.strptime(as_text(cells), form, "us")
            columns.append(as_text(cells).dictionary_encode() if isinstance(kind, list) else cells)
    names, rows = [clean(x) for x, _ in content["attributes"]], numbered(0, len(content["data"]))
    return Source(name, names, True, iter([Chunk(columns, rows)]), [], len(rows))
