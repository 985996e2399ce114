"""Pickles of release 0.1 name the modules that their classes were in. This finds those classes."""

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_MOVED = {
    "provefit._certificate": "provefit._certify",
    "provefit._certificate.certificate": "provefit._certify.certificate",
    "provefit._certificate.classes": "provefit._certify.classes",
    "provefit._certificate.plan": "provefit._certify.plan",
    "provefit._estimators.auto": "provefit._estimators.classifiers",
    "provefit._estimators.hyperplanes": "provefit._estimators.classifiers",
    "provefit._estimators.spheres": "provefit._estimators.classifiers",
    "provefit._estimators.trees": "provefit._estimators.classifiers",
    "provefit._geometry": "provefit._rules.geometry",
    "provefit._geometry.kernels": "provefit._rules.geometry.kernels",
    "provefit._geometry.metrics": "provefit._rules.geometry.metrics",
    "provefit._modelfile": "provefit._store",
    "provefit._modelfile.model": "provefit._store.model",
    "provefit._rules.pairs": "provefit._rules.regions",
    "provefit._rules.spheres": "provefit._rules.regions",
    "provefit._rules.trees": "provefit._rules.branches",
    "provefit._search.budget": "provefit._base.work",
    "provefit._search.workers": "provefit._base.work",
}


class MovedModules:
    """An import finder and loader, which is asked only for modules that do not exist."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in _MOVED else None  # type: ignore[arg-type]

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        home = import_module(_MOVED[module.__name__])
        vars(module).update({k: v for k, v in vars(home).items() if isinstance(v, type)})
