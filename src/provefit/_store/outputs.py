"""Which files an output may replace: those of its own kind that can be made again.

Each function here is a `Guard` for `check_output`, or makes one.
"""

import csv
from collections.abc import Collection
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

from provefit._base.errors import InputError
from provefit._base.files import Guard, marked
from provefit._store.document import read_document

if TYPE_CHECKING:
    from provefit._store.model import Model

# What `predict` may write beside the columns that it copies.
_PREDICTED = {
    *("prediction", "referred", "remark", "score", "decided_by", "margin", "reasons"),
    *("risk_band", "risk", "risk_lower", "risk_upper", "reason_1", "reason_2", "reason_3"),
}
_STAMP = b"# Once you edit this file, provefit no longer replaces it. Checksum: "
_LONGEST_HEADER = 1 << 20

over_report = marked("a report", "Written by provefit")
over_export = marked("an export", "Exported by provefit")


def over_model(new: "Model | None" = None) -> Guard:
    """Fresh rows certify once, so a certificate from them goes only if the `new` model has it."""
    kept = [new.certificate, *(each.certificate for each in new.validations)] if new else []
    known = [(each.digest, each.errors, each.bound) for each in kept]

    def guard(path: Path) -> str | None:
        try:
            old = _document(path)
            fresh = [each["certificate"] for each in old.get("validations", ())]
            if old["certificate"]["route"] == "fresh":
                fresh.append(old["certificate"])
            lost = [c for c in fresh if (c["digest"], c["errors"], c["bound"]) not in known]
        except (KeyError, TypeError):
            return "is not a model file"
        return "holds a validation or a certificate from fresh rows" if lost else None

    return guard


def over_record(key: str) -> Guard:
    """For a draft, a monitor's log or the record of a split, which `key` names."""
    return lambda path: None if key in _document(path) else f"is not a {key} of provefit's"


def over_predictions(copied: Collection[str]) -> Guard:
    """`copied` are the columns that predictions may hold beside their own."""

    def guard(path: Path) -> str | None:
        with path.open(encoding="utf-8", errors="replace", newline="") as stream:
            try:
                header = set(next(csv.reader([stream.readline(_LONGEST_HEADER)])))
            except csv.Error:
                header = set()
        if "prediction" not in header:
            return "is not a file of predictions"
        return "has other columns beside predictions" if header - {*copied, *_PREDICTED} else None

    return guard


def over_rule(path: Path) -> str | None:
    with path.open("rb") as stream:
        found = stream.read(_LONGEST_HEADER)
    unedited = stamped(found.rpartition(_STAMP)[0]) == found
    return None if unedited else "was written or edited by hand, or is no rule"


def stamped(rule: bytes) -> bytes:
    """A rule file with a last line that shows whether it has been edited since."""
    return rule + _STAMP + sha256(rule).hexdigest()[:12].encode() + b"\n"


def _document(path: Path) -> dict[str, Any]:
    try:
        return read_document(path)
    except InputError:
        return {}
