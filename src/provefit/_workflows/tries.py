"""Noticing a second try on the same rows, which no certificate pays for."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from provefit._base.errors import InputError
from provefit._base.files import PathLike
from provefit._store.document import read_model, write_document
from provefit._store.model import Model
from provefit._store.validations import model_for
from provefit._workflows.files import digest_of
from provefit._workflows.locking import LOCKED, RECORD, split_beside

_AGAIN = "this is a second try"
_UNPAID = "A certificate assumes one try, so the best of several does not keep its guarantee"


def second_try(output: PathLike, model: Model) -> str | None:
    """A warning if `model` is about to replace another try on the same rows."""
    if not Path(output).is_file():
        return None
    try:
        earlier = model_for(read_model(output), model.certificate.digest or "")
    except (InputError, OSError):
        return None
    if not _same_rows(earlier, model):
        return None
    if _try(earlier) == _try(model):  # running a second try again does not make it the first
        return next((text for text in earlier.warnings if text.startswith(_AGAIN)), None)
    advice = (
        "Compare rules with provefit draft, and certify only the last"
        if model.certificate.route == "fresh"
        else "To explore freely, lock rows away with provefit split, and use provefit draft"
    )
    return (
        f"{_AGAIN}: {Path(output).name} held a model made from the same rows with other "
        f"settings. {_UNPAID}. {advice}."
    )


def record_try(data: PathLike, model: Model | None) -> str | None:
    """Note in a split's record that its locked rows were used, and warn if they were before.

    Without a `model`, they were used for a draft.
    """
    if (split := split_beside(data, LOCKED)) is None:
        return None
    this = "draft" if model is None else digest_of(_try(model))
    tries = tuple(dict.fromkeys((*split.certified, this)))
    with suppress(OSError):  # locked rows may well be kept where nothing can be written
        write_document({"split": replace(split, certified=tries)}, Path(data).parent / RECORD)
    if tries[0] == this:
        return None
    return (
        f"{_AGAIN}: these locked rows have now been used for {len(tries)} different tries. "
        f"{_UNPAID}. Compare rules with provefit draft on the design rows, and certify only the "
        "last."
    )


def _same_rows(earlier: Model, model: Model) -> bool:
    first, second = earlier.certificate, model.certificate
    if first.digest == second.digest:
        return True
    # A digest covers the columns that are read, in order, so --ignore or a new order hides rows.
    layouts = [each.schema.reading and each.schema.reading.layout for each in (earlier, model)]
    other_columns = _columns(earlier) != _columns(model) or earlier.run.format != model.run.format
    same_layout = bool(layouts[0]) and layouts[0] == layouts[1]
    reordered = sorted(_columns(earlier)) == sorted(_columns(model))
    return first.rows == second.rows and (same_layout or reordered) and other_columns


def _try(model: Model) -> Any:
    """What a try consists of. Any row of one fit's frontier is the same try."""
    certificate = model.certificate
    if certificate.route == "fresh":
        # By its results, since one rule can be written in several ways.
        bands = certificate.risks.bands if certificate.risks else ()
        counts = sorted((band.events, band.rows) for band in bands)
        return certificate.delta, certificate.per_class, counts, certificate.decided_share
    settings = {key: value for key, value in model.run.settings.items() if key != "pos_label"}
    aimed = model.goal.recall or model.goal.errors
    return model.run.estimator, settings, _columns(model), aimed, certificate.groups


def _columns(model: Model) -> list[tuple[str, str]]:
    return [(column.name, column.kind) for column in model.schema.columns]


def confessed(whole: Model, view: Model, warning: str) -> tuple[Model, Model]:
    """Both with the warning in the file, where whoever reviews the certificate will see it."""
    told = replace(view, warnings=(*view.warnings, warning))
    if whole is view:
        return told, told
    *others, last = whole.validations
    return replace(whole, validations=(*others, replace(last, warnings=told.warnings))), told
