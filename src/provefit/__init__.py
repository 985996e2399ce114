"""Small classifiers with a verifiable bound on their true error."""

import sys
from typing import Any

import lazy_loader

from provefit._store.old.modules import MovedModules

# The public names are listed in __init__.pyi. Each is imported on first use, because Numba and
# scikit-learn take a second or two to load.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _blank(name: str) -> Any:
    """An estimator without state. Pickles name this function, so it must stay here."""
    return object.__new__(__getattr__(name))


sys.meta_path.append(MovedModules())
