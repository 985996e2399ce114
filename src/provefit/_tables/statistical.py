"""The files of SPSS, Stata, SAS and Weka, which declare their columns and label their values."""

import re
from pathlib import Path

import arff
import pyarrow as pa

from provefit._tables.cells import TEXT, as_text, from_objects, from_pandas, plain
from provefit._tables.header import Expected
from provefit._tables.place import Place, check_size
from provefit._tables.source import Chunk, Source, numbered, read_as
from provefit._tables.spelling import cell_text, clean, listed

# How each kind of file starts, with the suffix of pyreadstat's function for it.
PACKAGES = {
    rb"\$FL[23]": ("SPSS", "sav"),
    rb".{40}ASCII SPSS PORT FILE": ("SPSS", "por"),
    rb"<stata_dta>|[h-s][\x01\x02]\x01": ("Stata", "dta"),
    rb"\0{12}\xc2\xea\x81\x60": ("SAS", "sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": ("SAS", "xport"),
}
ARFF = re.compile(r"(?:[ \t]*(?:%[^\r\n]*)?[\r\n])*[ \t]*@relation\s", re.IGNORECASE)
_DATE_ATTRIBUTE = re.compile(r"""(?im)^(\s*@attribute\s+(?:'.*?'|".*?"|\S+)\s+)date\b.*""")


def read_package(path: Path, name: str, start: bytes, expected: Expected) -> Source:
    import pyreadstat

    package, suffix = PACKAGES[start]
    read, notices, columns = getattr(pyreadstat, f"read_{suffix}"), [], []
    catalogs = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
    with read_as(name, package):
        about = read(path, metadataonly=True)[1]
        check_size(name, about.number_rows or 0, about.number_columns)
        frame, about = read(path)
        labels = about.variable_value_labels
        if package == "SAS" and (catalog := next(filter(Path.is_file, catalogs), None)):
            formats = pyreadstat.read_sas7bcat(catalog)[1].value_labels
            labels = {column: formats.get(key) for column, key in about.variable_to_label.items()}
    for column, series in frame.items():
        place, words = Place(name, column), labels.get(column) or {}
        cells, kind = plain(from_pandas(series, place), place), expected.kind_of(column)
        used = set(cells.unique().to_pylist()) - {None, ""} if words else set()
        if words and (kind == "category" or (kind is None and used <= words.keys())):
            coded, texts = as_text(cells).dictionary_encode(), map(cell_text, words)
            named = dict(zip(texts, words.values(), strict=True))
            levels = pa.array([named.get(x, x) for x in coded.dictionary.to_pylist()], TEXT)
            cells = levels.take(coded.indices).dictionary_encode()
        elif kind is None and (some := [f"{cell_text(x)}={words[x]}" for x in words if x in used]):
            notices.append(
                f"{place} is read as its codes, since only some have labels: {listed(some, 4)}; "
                f"use --missing for one that means no answer, or {place.type_flag('category')}"
            )
        columns.append(cells)
    chunk = Chunk(columns, numbered(0, len(frame)))
    return Source(name, list(map(clean, frame)), True, iter([chunk]), notices, len(frame))


def read_arff(path: Path, name: str, encoding: str) -> Source:
    with read_as(name, "ARFF"):
        # The library reads no dates, so they go by way of text.
        content = arff.loads(_DATE_ATTRIBUTE.sub(r"\1string", path.read_text(encoding)))
    columns = []
    for j, (column, kind) in enumerate(content["attributes"]):
        cells = from_objects([row[j] for row in content["data"]], Place(name, column))
        columns.append(as_text(cells).dictionary_encode() if isinstance(kind, list) else cells)
    names, rows = [clean(x) for x, _ in content["attributes"]], numbered(0, len(content["data"]))
    return Source(name, names, True, iter([Chunk(columns, rows)]), [], len(rows))
