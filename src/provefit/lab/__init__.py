"""The theory of data dependent classes, as experiments.

"The paper" is Cannon, Ettinger, Hush and Scovel, *Machine Learning with Data Dependent Hypothesis
Classes* (JMLR 2, 2002); "the lecture" is Nowak, *Applications of VC Bound* (Connexions m16262).
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from provefit.lab._compare import compare as compare
    from provefit.lab._consistency import consistency as consistency
    from provefit.lab._cover import Cover as Cover
    from provefit.lab._cover import fixed_center_cover as fixed_center_cover
    from provefit.lab._cover import fixed_radius_cover as fixed_radius_cover
    from provefit.lab._cover import prize_collecting_cover as prize_collecting_cover
    from provefit.lab._cover import single_radius_cover as single_radius_cover
    from provefit.lab._decompose import decompose as decompose
    from provefit.lab._dichotomies import count_dichotomies as count_dichotomies
    from provefit.lab._dichotomies import estimate_dichotomies as estimate_dichotomies
    from provefit.lab._distributions import Distribution as Distribution
    from provefit.lab._growth import growth as growth
    from provefit.lab._minimize import Fit as Fit
    from provefit.lab._minimize import minimize as minimize
    from provefit.lab._minimize import srm as srm
    from provefit.lab._own import DataDependentClass as DataDependentClass
    from provefit.lab._plan import plan as plan
    from provefit.lab._reduction import k_center as k_center
    from provefit.lab._reduction import reduction as reduction
    from provefit.lab._result import Result as Result
    from provefit.lab._shatter import shatter as shatter
    from provefit.lab._tradeoff import tradeoff as tradeoff

# A name's module is loaded on first use, since most of them load Numba.
_HOMES = {
    "Cover": "_cover",
    "DataDependentClass": "_own",
    "Distribution": "_distributions",
    "Fit": "_minimize",
    "Result": "_result",
    "compare": "_compare",
    "consistency": "_consistency",
    "count_dichotomies": "_dichotomies",
    "decompose": "_decompose",
    "estimate_dichotomies": "_dichotomies",
    "fixed_center_cover": "_cover",
    "fixed_radius_cover": "_cover",
    "growth": "_growth",
    "k_center": "_reduction",
    "minimize": "_minimize",
    "plan": "_plan",
    "prize_collecting_cover": "_cover",
    "reduction": "_reduction",
    "shatter": "_shatter",
    "single_radius_cover": "_cover",
    "srm": "_minimize",
    "tradeoff": "_tradeoff",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
