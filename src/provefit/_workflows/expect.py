"""Conditions such as "precision>=0.8", and whether a certificate shows that they all hold."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from provefit._base.errors import InputError
from provefit._certify.certificate import Certificate
from provefit._tables.spelling import quoted

_CONDITION = re.compile(r" *([a-z_]+) *([<>]=) *(-?[0-9]*\.?[0-9]+) *(%?) *")
_OTHER_NAMES = {"recall": "sensitivity", "ppv": "precision"}
_AT_LEAST = ("sensitivity", "specificity", "precision", "npv", "auc", "auc_gain")


class Expectation(NamedTuple):
    """`value` is an upper limit for the error, and a lower one for the rest."""

    text: str
    name: str
    value: float

    @classmethod
    def of(cls, text: str) -> "Expectation":
        found = _CONDITION.fullmatch(text.lower())
        name = _OTHER_NAMES.get(found[1], found[1]) if found else ""
        if not found or (name, found[2]) not in [("error", "<="), *((n, ">=") for n in _AT_LEAST)]:
            raise InputError(
                f"--expect takes error<=X or NAME>=X for {', '.join(_AT_LEAST)}; not {quoted(text)}"
            )
        value = float(f"{found[3]}e-2" if found[4] else found[3])
        if abs(value) > 1:
            raise InputError(f"--expect takes shares such as 0.8 or 80%, not {quoted(text)}")
        return cls(text.strip(), name, value)

    def limit(self, certificate: Certificate) -> float:
        if self.name == "error":
            worst = certificate.error_with_unlabelled if certificate.unlabelled else 0.0
            return max(certificate.headline_error, worst)
        if len(certificate.per_class) != 2:
            raise InputError(f"--expect {self.name} needs two classes")
        code = certificate.positive
        positive, negative = (certificate.per_class[k].label for k in (code, 1 - code))
        if self.name in ("auc", "auc_gain"):
            if (found := getattr(certificate, self.name)) is None:
                raise InputError(f"this certificate has no {self.name}")
            return float(found.lower)
        if self.name == "npv":
            return certificate.precision(negative)
        return float(getattr(certificate, self.name)(positive))

    def is_met(self, certificate: Certificate) -> bool:
        limit = self.limit(certificate)
        return limit <= self.value if self.name == "error" else limit >= self.value


def joint_delta(expectations: Sequence[Expectation], certificate: Certificate) -> float:
    """The chance of passing although some condition is false.

    For each rule that might have been chosen, one false condition must pass, so they share no
    delta. Only a threshold that was set on these rows is paid for in two different ways.
    """
    by_class = {each.name in ("sensitivity", "specificity") for each in expectations}
    return min(certificate.delta * (len(by_class) if certificate.threshold else 1), 1.0)
