"""Small classifiers with a verifiable bound on their true error."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from provefit._errors import CertificateWarning, DataWarning, InputError
from provefit._version import __version__

if TYPE_CHECKING:
    from provefit import bounds, lab
    from provefit._certificate.certificate import Certificate
    from provefit._estimators.auto import AutoClassifier
    from provefit._estimators.black_box import CertifiedClassifier
    from provefit._estimators.fresh import certify
    from provefit._estimators.hyperplanes import LinearClassifier, PairHyperplaneClassifier
    from provefit._estimators.spheres import SphereClassifier
    from provefit._estimators.storage import load, save
    from provefit._estimators.trees import DyadicTreeClassifier, TreeClassifier
    from provefit._estimators.verification import verify
    from provefit._report.displays import DecisionRegionDisplay, FrontierDisplay
    from provefit._verify import Verdict

__all__ = [
    "AutoClassifier",
    "Certificate",
    "CertificateWarning",
    "CertifiedClassifier",
    "DataWarning",
    "DecisionRegionDisplay",
    "DyadicTreeClassifier",
    "FrontierDisplay",
    "InputError",
    "LinearClassifier",
    "PairHyperplaneClassifier",
    "SphereClassifier",
    "TreeClassifier",
    "Verdict",
    "__version__",
    "bounds",
    "certify",
    "lab",
    "load",
    "save",
    "verify",
]

# Names are imported on first use, because Numba and scikit-learn take a second or two to load.
_HOMES = {
    "_certificate.certificate": ("Certificate",),
    "_estimators.auto": ("AutoClassifier",),
    "_estimators.black_box": ("CertifiedClassifier",),
    "_estimators.fresh": ("certify",),
    "_estimators.hyperplanes": ("LinearClassifier", "PairHyperplaneClassifier"),
    "_estimators.spheres": ("SphereClassifier",),
    "_estimators.storage": ("load", "save"),
    "_estimators.trees": ("DyadicTreeClassifier", "TreeClassifier"),
    "_estimators.verification": ("verify",),
    "_report.displays": ("DecisionRegionDisplay", "FrontierDisplay"),
    "_verify": ("Verdict",),
}


def __getattr__(name: str) -> Any:
    if name in ("bounds", "lab"):
        return import_module(f"provefit.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"provefit.{home}"), name)
    raise AttributeError(f"module 'provefit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
