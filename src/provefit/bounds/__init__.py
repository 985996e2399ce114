"""Bounds on true error, and the counts they rest on, as pure functions.

Logarithms are natural. Counts and confidence levels are passed as logarithms, so that nothing
overflows, and results are rounded to the safe side.

The functions named ``*_upper`` are confidence bounds on true error. The penalties and risk terms
are those published by Cannon, Ettinger, Hush and Scovel (JMLR 2, 2002), "the paper", and by Nowak
(*Applications of VC Bound*, Connexions m16262), "the lecture"; they serve selection and study.
"""

from provefit.bounds._binomial import (
    binomial_upper,
    compression_upper,
    dyadic_upper,
    per_class_upper,
)
from provefit.bounds._counts import (
    log_growth_halfspaces,
    log_growth_sauer,
    log_growth_stumps,
    log_growth_trees,
    log_shatter_pairs,
    log_shatter_spheres,
)
from provefit.bounds._hypergeometric import (
    hypergeometric_tail_inverse,
    hypergeometric_upper,
    log_hypergeometric_tail,
)
from provefit.bounds._means import mean_upper, mean_within
from provefit.bounds._published import (
    deviation_probability,
    dyadic_excess_risk,
    dyadic_penalty,
    estimation_error,
    linear_excess_risk,
    srm_excess_risk,
    srm_penalty,
    srm_tree_excess_risk,
    tree_excess_risk,
    tree_penalty,
    tree_vc_dimension,
    uniform_deviation,
    vc_penalty,
)
from provefit.bounds._survival import kaplan_meier, risk_limits

__all__ = [
    "binomial_upper",
    "compression_upper",
    "deviation_probability",
    "dyadic_excess_risk",
    "dyadic_penalty",
    "dyadic_upper",
    "estimation_error",
    "hypergeometric_tail_inverse",
    "hypergeometric_upper",
    "kaplan_meier",
    "linear_excess_risk",
    "log_growth_halfspaces",
    "log_growth_sauer",
    "log_growth_stumps",
    "log_growth_trees",
    "log_hypergeometric_tail",
    "log_shatter_pairs",
    "log_shatter_spheres",
    "mean_upper",
    "mean_within",
    "per_class_upper",
    "risk_limits",
    "srm_excess_risk",
    "srm_penalty",
    "srm_tree_excess_risk",
    "tree_excess_risk",
    "tree_penalty",
    "tree_vc_dimension",
    "uniform_deviation",
    "vc_penalty",
]
