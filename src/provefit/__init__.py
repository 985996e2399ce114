"""Small classifiers with a verifiable bound on their true error."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from provefit._base.errors import CertificateWarning, DataWarning, InputError
from provefit._base.version import __version__
from provefit._store.old.modules import MovedModules

if TYPE_CHECKING:
    from provefit import bounds, lab
    from provefit._certify.certificate import AtPrevalence, Certificate, ClassBound, LedgerEntry
    from provefit._estimators.black_box import CertifiedClassifier
    from provefit._estimators.classifiers import (
        AutoClassifier,
        DyadicTreeClassifier,
        LinearClassifier,
        PairHyperplaneClassifier,
        RuleListClassifier,
        ScorecardClassifier,
        SphereClassifier,
        TreeClassifier,
    )
    from provefit._estimators.storage import export, load, save
    from provefit._estimators.verification import verify
    from provefit._report.displays import DecisionRegionDisplay, FrontierDisplay
    from provefit._store.model import Search
    from provefit._verify import Check, Verdict
    from provefit._workflows.api import certified, certify, draft, fresh_rows, load_draft, split
    from provefit._workflows.drafts import Draft
    from provefit._workflows.monitor import Monitor

__all__ = [
    "AtPrevalence",
    "AutoClassifier",
    "Certificate",
    "CertificateWarning",
    "CertifiedClassifier",
    "Check",
    "ClassBound",
    "DataWarning",
    "DecisionRegionDisplay",
    "Draft",
    "DyadicTreeClassifier",
    "FrontierDisplay",
    "InputError",
    "LedgerEntry",
    "LinearClassifier",
    "Monitor",
    "PairHyperplaneClassifier",
    "RuleListClassifier",
    "ScorecardClassifier",
    "Search",
    "SphereClassifier",
    "TreeClassifier",
    "Verdict",
    "__version__",
    "bounds",
    "certified",
    "certify",
    "draft",
    "export",
    "fresh_rows",
    "lab",
    "load",
    "load_draft",
    "save",
    "split",
    "verify",
]

# Names are imported on first use, because Numba and scikit-learn take a second or two to load.
_HOMES = {
    "_certify.certificate": ("AtPrevalence", "Certificate", "ClassBound", "LedgerEntry"),
    "_estimators.classifiers": (
        "AutoClassifier",
        "RuleListClassifier",
        "ScorecardClassifier",
        "LinearClassifier",
        "PairHyperplaneClassifier",
        "SphereClassifier",
        "DyadicTreeClassifier",
        "TreeClassifier",
    ),
    "_estimators.black_box": ("CertifiedClassifier",),
    "_estimators.storage": ("export", "load", "save"),
    "_estimators.verification": ("verify",),
    "_store.model": ("Search",),
    "_report.displays": ("DecisionRegionDisplay", "FrontierDisplay"),
    "_workflows.api": ("certified", "certify", "draft", "fresh_rows", "load_draft", "split"),
    "_workflows.drafts": ("Draft",),
    "_workflows.monitor": ("Monitor",),
    "_verify": ("Check", "Verdict"),
}


def _public(name: str) -> Any:
    if name in ("bounds", "lab"):
        return import_module(f"provefit.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"provefit.{home}"), name)
    raise AttributeError(f"module 'provefit' has no attribute {name!r}")


if not TYPE_CHECKING:  # or a type checker would take any misspelt name for a lazy one
    __getattr__ = _public


def _blank(name: str) -> Any:
    """An estimator without state. Pickles name this function, so it must stay here."""
    return object.__new__(_public(name))


def __dir__() -> list[str]:
    return __all__


sys.meta_path.append(MovedModules())
