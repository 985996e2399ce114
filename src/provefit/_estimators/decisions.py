"""What estimators share about statements: their goal, their subgroups, and tables of results."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from provefit._base.arrays import Bools
from provefit._base.errors import InputError
from provefit._certify.certificate import Certificate
from provefit._certify.goal import Goal
from provefit._certify.statements.placing import inside
from provefit._certify.statements.records import Risks
from provefit._certify.statements.subgroups import MOST_GROUPS
from provefit._estimators import checks
from provefit._report.families.view import Described
from provefit._report.statement_rows import risk_rows, subgroup_rows
from provefit._rules.decision import Decision
from provefit._tables import Column, Label, Table, as_table

if TYPE_CHECKING:
    import pandas as pd

TARGETS = ("min_sensitivity", "min_specificity", "max_error", "min_npv", "min_ppv")
_MOST_COLUMNS = 50


class NotStated(InputError, AttributeError):
    """An attribute that this model lacks, so that `hasattr` says no."""


def goal_of(settings: Mapping[str, Any], classes: Sequence[Label]) -> Goal:
    targets = {
        name: checks.between(name, settings[name], 0, 1)
        for name in TARGETS
        if settings.get(name) is not None
    }
    if len(targets) > 1 and set(targets) != {"min_npv", "min_ppv"}:
        raise InputError(
            f"{' and '.join(targets)} cannot be asked for together; only min_npv and min_ppv can"
        )
    for name in targets:
        if name != "max_error" and len(classes) != 2:
            raise InputError(f"{name} needs two classes, not {len(classes)}")
    label = settings.get("pos_label")
    return Goal(1 if label is None else checks.class_code("pos_label", label, classes), **targets)


def subgroup_columns(given: Any, X: Any, n_rows: int) -> Table | None:
    """From a frame, one column, or the names of columns of `X`."""
    if given is None:
        return None
    names = [given] if isinstance(given, str) else given
    if isinstance(names, list | tuple) and 0 < len(names) != n_rows:
        known = list(getattr(X, "columns", ()))
        if unknown := [name for name in names if name not in known]:
            raise InputError(
                "subgroups must have a value for each row, or name columns of X; "
                f"X has no column {unknown[0]!r}"
            )
        given = X[list(names)]
    table = as_table(_as_columns(given))
    if len(table) != n_rows:
        raise InputError(f"subgroups has {len(table):,} rows, but X has {n_rows:,}")
    if len(table.columns) > _MOST_COLUMNS:
        raise InputError(
            f"subgroups has {len(table.columns):,} columns; the limit is {_MOST_COLUMNS}"
        )
    return table


def _as_columns(given: Any) -> Any:
    import pandas as pd

    if isinstance(given, Mapping):
        given = pd.DataFrame(given)
    elif not isinstance(given, Table) and np.ndim(given) == 1:
        name = getattr(given, "name", None)
        given = pd.Series(given).to_frame("subgroup" if name in (None, "") else str(name))
    if not isinstance(given, pd.DataFrame):
        return given
    # The intervals of pandas.cut, and any other categories, are named by their text.
    named = given.select_dtypes("category").columns
    return given.astype(dict.fromkeys(named, "string")) if len(named) else given


def subgroup_cuts(value: Any, columns: Sequence[Column]) -> dict[str, tuple[float, ...]]:
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise InputError(f"subgroup_cuts must map names of columns to numbers, not {value!r}")
    kinds, cuts = {column.name: column.kind for column in columns}, {}
    for name, given in value.items():
        checks.one_of("a column of subgroup_cuts", name, list(kinds))
        if kinds[name] == "date":
            given = _days(name, given)
        found = np.unique(checks.numbers(f"the cuts of {name!r}", given)) + 0.0
        if not 0 < len(found) < MOST_GROUPS:
            raise InputError(f"{name!r} takes from 1 to {MOST_GROUPS - 1} cuts, not {len(found)}")
        cuts[name] = tuple(found.tolist())
    return cuts


def _days(name: str, dates: Any) -> Any:
    try:
        texts = np.atleast_1d(dates).astype(str)
        return texts.astype("datetime64[s]").astype(np.int64) / 86_400
    except ValueError:
        raise InputError(f"the cuts of {name!r} must be dates such as 2024-01-31") from None


def risks_of(certificate: Certificate) -> Risks:
    if certificate.risks is None:
        raise NotStated("a model of release 0.1 has no risk bands; fit it again, or use certify")
    return certificate.risks


def referred(certificate: Certificate, said: Decision) -> Bools:
    if certificate.referral is None:
        return np.zeros(len(said.labels), dtype=bool)
    return ~inside(certificate.referral.zones, said)


def risk_table(
    certificate: Certificate, model: Described | None, prevalence: float | None
) -> "pd.DataFrame":
    import pandas as pd

    risks_of(certificate)
    return pd.DataFrame(risk_rows(certificate, model, prevalence))


def subgroup_table(certificate: Certificate) -> "pd.DataFrame":
    import pandas as pd

    if not certificate.subgroups:
        raise NotStated("there is no subgroup_table_, since fit was given no subgroups")
    return pd.DataFrame(subgroup_rows(certificate))
