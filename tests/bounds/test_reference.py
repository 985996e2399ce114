"""Every value in the reference file, which was computed to 30 digits."""

import json
from fractions import Fraction
from math import exp, log

from provefit import bounds as b

FORMULAS = {
    "theorem3_probability": lambda n, m, S, epsilon: b.deviation_probability(n, log(S), epsilon, m),
    "theorem3_epsilon": lambda n, m, S, delta: b.uniform_deviation(n, log(S), delta, m),
    "srm_penalty": lambda q, n: b.srm_penalty(n, b.log_shatter_spheres(2 * n, q)),
    "shatter_pairs_paper": lambda n: exp(b.log_shatter_pairs(2 * n)),
    "shatter_pairs_sharp": lambda N: exp(b.log_shatter_pairs(N, sharp=True)),
    "shatter_one_sphere_paper": lambda n: exp(b.log_shatter_spheres(2 * n, 1)),
    "shatter_spheres_paper": lambda n, q: exp(b.log_shatter_spheres(2 * n, q)),
    "shatter_spheres_sharp": lambda N, q: exp(b.log_shatter_spheres(N, q, sharp=True)),
    "shatter_spheres_shared_radius": lambda N, q: exp(b.log_shatter_spheres(N, q, radii="shared")),
    "growth_halfspaces": lambda N, d: exp(b.log_growth_halfspaces(N, d)),
    "growth_stumps": lambda N, d: exp(b.log_growth_stumps(N, d)),
    "growth_trees": lambda N, d, leaves: exp(b.log_growth_trees(N, d, leaves)),
    "lecture_eq2": b.linear_excess_risk,
    "lecture_eq3": lambda n, d_prime: b.linear_excess_risk(n, d_prime),
    "lecture_eq7": b.tree_vc_dimension,
    "lecture_eq9": b.tree_excess_risk,
    "lecture_eq11_penalty": lambda n, V: b.vc_penalty(n, V),
    "lecture_eq13_term": lambda n, V: b.srm_excess_risk(n, V),
    "lecture_eq14": lambda d, leaves: b.tree_vc_dimension(d, leaves + 1),
    "lecture_eq16_penalty": b.tree_penalty,
    "lecture_eq18_term": b.srm_tree_excess_risk,
    "lecture_eq19_term": b.dyadic_penalty,
    "binomial_tail_inverse": lambda k, n, log_delta: b.binomial_upper(k, n, log_delta),
    "compression_bound": lambda n, c, k, delta, **code: b.compression_upper(
        k, n, c, log(delta), **code
    ),
    "occam_dyadic": lambda n, k, leaves, delta: b.dyadic_upper(k, n, leaves, log(delta)),
    "per_class_false_negative": lambda n1, n0, c1, c0, k1, delta: b.per_class_upper(
        k1, n1, c1, n0, c0, log(delta)
    ),
    "hypergeometric_tail": lambda k, n, K, M: exp(b.log_hypergeometric_tail(k, n, K, M)),
    "hypergeometric_tail_inverse": lambda k, n, M, log_delta: b.hypergeometric_tail_inverse(
        k, n, M, log_delta
    ),
    "hypergeometric_bound": lambda k, n, ghost, growth, growth_of, delta: b.hypergeometric_upper(
        k, n, log(growth), log(delta), ghost
    ),
}
NOT_A_BOUND = {"hypergeometric_tail"}


def test_every_reference_value_is_matched_from_the_safe_side(shared):
    cases = json.loads((shared / "reference" / "bounds.json").read_text())
    assert {case["name"] for case in cases} == set(FORMULAS)
    for case in cases:
        value, true = Fraction(FORMULAS[case["name"]](**case["inputs"])), Fraction(case["value"])
        assert abs(value - true) <= true * 1e-10, case
        assert value >= true or case["name"] in NOT_A_BOUND, case
        if "with_missing_term" in case:
            whole = b.dyadic_excess_risk(**case["inputs"])
            assert abs(whole - float(case["with_missing_term"])) < 1e-14
