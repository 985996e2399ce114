"""What has shifted in new rows. That needs no labels, and proves nothing about errors."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from provefit._base.arrays import Bools
from provefit._certify.zones import inside, positions
from provefit._report import wording
from provefit._store.drift import Drift
from provefit._store.model import Model
from provefit._tables import Column, Table
from provefit._tables.spelling import quoted

# A shift is told if it is this many standard errors, and also large enough to matter.
_DEVIATIONS, _LEAST_ANGLE = 3.7, 0.1
_MOST_TOLD = 10


class _Share(NamedTuple):
    """A share of the rows, as it was among `rows` earlier ones. Each `topic` is told once."""

    topic: str
    what: str
    share: float
    rows: float


def shifts(model: Model, *tables: Table) -> list[str]:
    """The referral rate, the predictions, and the columns that the rule reads."""
    drift, events, rows = Drift(model), Counter[_Share](), Counter[_Share]()
    for table in tables:
        drift.add(table)
        for usual, flags in (*_outcomes(model, table), *_columns(model, table)):
            events[usual] += int(flags.sum())
            rows[usual] += len(flags)
    told: dict[str, tuple[float, str]] = {}
    for usual in (usual for usual in rows if rows[usual] and usual.rows):
        share = events[usual] / rows[usual]
        # On this scale a share's variance is 1 / rows, whatever the share.
        angle = abs(2 * (math.asin(math.sqrt(share)) - math.asin(math.sqrt(usual.share))))
        least = max(_DEVIATIONS * math.sqrt(1 / rows[usual] + 1 / usual.rows), _LEAST_ANGLE)
        if angle > max(least, told.get(usual.topic, (0.0,))[0]):
            text = f"{usual.what} in {share:.0%} of {rows[usual]:,} rows"
            told[usual.topic] = angle, f"{text}, against {usual.share:.0%} before"
    found = [text for _, text in told.values()]
    if len(found) > _MOST_TOLD:
        found[_MOST_TOLD:] = [f"{len(found) - _MOST_TOLD:,} more columns have shifted"]
    return found + drift.notices()


def _outcomes(model: Model, table: Table) -> Iterator[tuple[_Share, Bools]]:
    certificate, said = model.certificate, model.rule.place(table)
    if (referral := certificate.referral) is not None:
        usual = referral.referred
        share = _Share("referral", "the model refers the case to a person", usual.rate, usual.rows)
        yield share, ~inside(referral.zones, said)
    if len(certificate.per_class) == 2 and certificate.scored:
        positive = model.goal.positive
        own, other = certificate.per_class[positive], certificate.per_class[1 - positive]
        rate = (own.scored - own.errors + other.errors) / certificate.scored
        what = f"the model predicts {wording.named(own.label)}"
        yield _Share("predictions", what, rate, certificate.scored), said.labels == positive


def _columns(model: Model, table: Table) -> Iterator[tuple[_Share, Bools]]:
    columns = model.schema.columns
    for j in model.rule.used_columns(len(columns)):
        if (profile := columns[j].profile) is None:
            continue
        name, cells = f"column {quoted(columns[j].name)}", table.values[:, j]
        cells, rows = cells[~np.isnan(cells)], profile.rows * (1 - profile.missing)
        codes = {level: code for code, level in enumerate(table.levels.get(j, ()))}
        for level, share in zip(profile.levels or (), profile.shares, strict=False):
            usual = _Share(name, f"{name} is {quoted(level)}", share, rows)
            yield usual, cells == codes.get(level, -1)
        for cut, share in zip(profile.cuts, profile.shares, strict=False):
            yield _Share(name, f"{name} is {_up_to(cut, columns[j])}", share, rows), cells <= cut


def _up_to(cut: float, column: Column) -> str:
    if column.kind == "boolean":
        return "false"
    if column.kind == "date":
        return f"not after {wording.date(cut)}"
    return f"at most {wording.number(cut)}"


def stability(model: Model, *tables: Table) -> float | None:
    """The population stability index of the rows' shares in the model's risk bands."""
    risks = model.certificate.risks
    if risks is None or len(risks.bands) < 2:
        return None
    bands = np.concatenate([positions(risks.zones, model.rule.place(table)) for table in tables])
    # Half a row more in each band, so that an empty one counts for something finite.
    counts = (
        np.array(
            [[band.rows for band in risks.bands], np.bincount(bands, minlength=len(risks.bands))]
        )
        + 0.5
    )
    before, now = counts / counts.sum(axis=1, keepdims=True)
    return float((now - before) @ np.log(now / before))
