"""Bounds for a classifier that is picked among weighted descriptions.

For one description the rows that it does not name are a test set, so a union bound gives
``binomial_upper(errors, scored rows, log_delta + log weight)`` for all of them at once.
"""

import math

from provefit.bounds import _checks
from provefit.bounds._binomial import binomial_upper
from provefit.bounds._logs import LN2, log_comb, rounded_up


def compression_upper(
    errors: int,
    n: int,
    anchors: int,
    log_delta: float,
    *,
    message_bits: float = 0,
    ordered: bool = False,
) -> float:
    """A bound on the true error of a classifier decoded from a few rows and a message.

    Any number of anchors is allowed: c of them take the share ``6 / (pi * (c + 1))**2`` of delta.

    Parameters
    ----------
    errors : int
        Errors on the rows that are not anchors.
    n : int
        Rows, anchors included.
    anchors : int
        Rows that the decoder reads.
    log_delta : float
        Log of the probability with which the bound may fail.
    message_bits : float, default 0
        Length of the message, in a prefix code.
    ordered : bool, default False
        Whether the decoder reads the order of the anchors.

    Returns
    -------
    float
    """
    n = _checks.count("n", n)
    anchors = _checks.count("anchors", anchors, most=n)
    log_count = (
        math.log((math.pi * (anchors + 1)) ** 2 / 6)
        + LN2 * _checks.non_negative("message_bits", message_bits)
        + log_comb(n, anchors)
        + (math.lgamma(anchors + 1) if ordered else 0.0)
    )
    return _union_upper(errors, n - anchors, log_count, log_delta)


def dyadic_upper(errors: int, n: int, leaves: int, log_delta: float) -> float:
    """A bound on the true error of a two-class dyadic tree, by its ``3 * leaves - 1`` bits.

    The box must be fixed in advance, and the axis of a split set by its depth.

    Parameters
    ----------
    errors, n : int
        Errors seen, and rows.
    leaves : int
        Leaves of the tree.
    log_delta : float
        Log of the probability with which the bound may fail, for all trees at once.

    Returns
    -------
    float
    """
    bits = 3 * _checks.count("leaves", leaves, least=1) - 1
    return _union_upper(errors, n, bits * LN2, log_delta)


def per_class_upper(
    errors: int, n: int, anchors: int, other_n: int, other_anchors: int, log_delta: float
) -> float:
    """A bound on the error rate of one of two classes, given the labels.

    The classifier is decoded from a set of anchors in each class, whose sizes are fixed in
    advance. Each class takes half of delta, so the bounds for both hold together.

    Parameters
    ----------
    errors : int
        Errors on this class's rows that are not anchors.
    n, anchors : int
        This class's rows, and the anchors among them.
    other_n, other_anchors : int
        The same for the other class.
    log_delta : float
        Log of the probability with which either class's bound may fail.

    Returns
    -------
    float
    """
    n, other_n = _checks.count("n", n), _checks.count("other_n", other_n)
    anchors = _checks.count("anchors", anchors, most=n)
    other_anchors = _checks.count("other_anchors", other_anchors, most=other_n)
    log_count = LN2 + log_comb(n, anchors) + log_comb(other_n, other_anchors)
    return _union_upper(errors, n - anchors, log_count, log_delta)


def _union_upper(errors: int, n: int, log_count: float, log_delta: float) -> float:
    log_delta = _checks.log_probability("log_delta", log_delta)
    return binomial_upper(errors, n, -rounded_up(log_count - log_delta))
