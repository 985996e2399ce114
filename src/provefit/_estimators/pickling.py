"""Pickles name an estimator by its public name, so that the modules behind it can move."""

from importlib import import_module
from typing import Any, SupportsIndex


class PicklesByName:
    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        kind = type(self)
        if not kind.__module__.startswith("provefit."):
            return super().__reduce_ex__(protocol)
        return import_module("provefit")._blank, (kind.__name__,), self.__getstate__()
