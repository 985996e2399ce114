"""What estimators share about statements: their goal, their subgroups, and tables of results."""

from typing import TYPE_CHECKING, Any

import numpy as np

from provefit._base.arrays import Bools
from provefit._base.errors import InputError
from provefit._certify.certificate import Certificate
from provefit._certify.statements.risks import Risks
from provefit._certify.zones import inside
from provefit._report.as_data import curve_rows, risk_rows, subgroup_rows
from provefit._report.families.view import Described
from provefit._rules.decision import Decision

if TYPE_CHECKING:
    import pandas as pd


class NotStated(InputError, AttributeError):
    """An attribute that this model lacks, so that `hasattr` says no."""


def risks_of(certificate: Certificate) -> Risks:
    if certificate.risks is None:
        raise NotStated("a model of release 0.1 has no risk bands; fit it again, or use certify")
    return certificate.risks


def referred(certificate: Certificate, said: Decision) -> Bools:
    if certificate.referral is None:
        return np.zeros(len(said.labels), dtype=bool)
    return ~inside(certificate.referral.zones, said)


def risk_table(certificate: Certificate, model: Described | None) -> "pd.DataFrame":
    import pandas as pd

    risks_of(certificate)
    return pd.DataFrame(risk_rows(certificate, model))


def subgroup_table(certificate: Certificate) -> "pd.DataFrame":
    import pandas as pd

    if not certificate.subgroups:
        raise NotStated("there is no subgroup_table_, since fit was given no subgroups")
    return pd.DataFrame(subgroup_rows(certificate))


def decision_curve(certificate: Certificate) -> "pd.DataFrame":
    import pandas as pd

    if certificate.benefit is None:
        raise NotStated(
            "there is no decision_curve_: it needs two classes with known labels, and for a "
            "linear model design rows"
        )
    return pd.DataFrame(curve_rows(certificate))


def scores_of(classifier: Any, X: Any, positive: int) -> "pd.DataFrame":
    """A fitted classifier's probability of a class, or else its margin, as the column `score`."""
    import pandas as pd

    if hasattr(classifier, "predict_proba"):
        return pd.DataFrame({"score": np.asarray(classifier.predict_proba(X))[:, positive]})
    margins = np.asarray(classifier.decision_function(X))
    return pd.DataFrame({"score": margins if positive else -margins})
