"""What provefit itself says about rows, under the names that every export uses."""

import math
from typing import Any

import numpy as np

from provefit._certify.certificate import Certificate
from provefit._certify.statements.risks import ranges
from provefit._certify.zones import inside, positions
from provefit._report.lending import lending_columns
from provefit._store.model import Model
from provefit._tables import Column, Table

RISKS = ("risk", "risk_lower", "risk_upper")

Outcomes = dict[str, list[Any]]


def outcomes(model: Model, table: Table, risk: bool = True) -> Outcomes:
    """`prediction`, and `referred`, the risk and the score for a model that has them."""
    referral, risks = model.certificate.referral, model.certificate.risks if risk else None
    said = model.rule.place(table) if referral or risks else model.rule.decide(table)
    found: Outcomes = {"prediction": [model.schema.classes[k] for k in said.labels.tolist()]}
    if referral is not None:
        found["referred"] = (~inside(referral.zones, said)).tolist()
    if risks is not None:
        bands = found["risk_band"] = positions(risks.zones, said).tolist()
        for name, figures in zip(RISKS, risk_figures(model.certificate), strict=True):
            found[name] = [figures[band] for band in bands]
    return found | (lending_columns(model, table) if model.scale else {})


def risk_figures(certificate: Certificate) -> list[tuple[float | None, ...]]:
    """Each of `RISKS`, band by band. A band without a scored row has no rate."""
    columns = zip(*ranges(certificate), strict=True)
    return [tuple(None if math.isnan(x) else float(x) for x in column) for column in columns]


def needed_columns(model: Model) -> list[int]:
    """The columns in which a gap gives no decision: the rule reads them, and never met one."""
    columns = model.schema.columns
    return sorted(j for j in model.rule.used_columns(len(columns)) if columns[j].complete)


def gap_remark(column: Column) -> str:
    return f"no decision: {column.name} is missing, and never was in training"


def gap_remarks(model: Model, table: Table) -> np.ndarray:
    """For each row, why it gets no decision, or None. The first such column is named."""
    remarks = np.full(len(table), None, dtype=object)
    for j in reversed(needed_columns(model) if table.incomplete else []):
        remarks[np.isnan(table.values[:, j])] = gap_remark(model.schema.columns[j])
    return remarks


def withheld(found: Outcomes, remarks: np.ndarray) -> Outcomes:
    """With `remark`. A row that has one is referred, and all else about it is None."""
    shown = {name: list(values) for name, values in found.items()}
    for row in np.flatnonzero(remarks).tolist():
        for name, values in shown.items():
            values[row] = True if name == "referred" else None
    return shown | {"remark": remarks.tolist()}
