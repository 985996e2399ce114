"""What provefit itself says about rows, under the names that every export uses."""

import math
from typing import Any

from provefit._certify.certificate import Certificate
from provefit._certify.statements.risks import ranges
from provefit._certify.zones import inside, positions
from provefit._store.model import Model
from provefit._tables import Table

RISKS = ("risk", "risk_lower", "risk_upper")

Outcomes = dict[str, list[Any]]


def outcomes(model: Model, table: Table, risk: bool = True) -> Outcomes:
    """`prediction`, and `referred` and the risk for a model that has them."""
    referral, risks = model.certificate.referral, model.certificate.risks if risk else None
    said = model.rule.place(table) if referral or risks else model.rule.decide(table)
    found: Outcomes = {"prediction": [model.schema.classes[k] for k in said.labels.tolist()]}
    if referral is not None:
        found["referred"] = (~inside(referral.zones, said)).tolist()
    if risks is not None:
        bands = found["risk_band"] = positions(risks.zones, said).tolist()
        for name, figures in zip(RISKS, risk_figures(model.certificate), strict=True):
            found[name] = [figures[band] for band in bands]
    return found


def risk_figures(certificate: Certificate) -> list[tuple[float | None, ...]]:
    """Each of `RISKS`, band by band. A band without a scored row has no rate."""
    columns = zip(*ranges(certificate), strict=True)
    return [tuple(None if math.isnan(x) else float(x) for x in column) for column in columns]
