"""A family is in every table, and what is public is deliberate."""

import subprocess
import sys
import threading
from typing import get_args

import pytest
from threadpoolctl import threadpool_info

import provefit
from provefit._base import environment
from provefit._cli import learning
from provefit._estimators.classifiers import BY_FAMILY
from provefit._fit import settings
from provefit._fit.families import LEARNED, family_module
from provefit._report import families as views
from provefit._rules.decision import FAMILY_NAMES
from provefit._rules.rule import Hypothesis
from provefit._verify import families as verifiers
from provefit._verify import scored
from tests.samples import MAKERS, blobs

TABLES = {
    "records": [record.family for record in get_args(Hypothesis)],
    "tags": [record.__struct_config__.tag for record in get_args(Hypothesis)],
    "settings": settings.BY_FAMILY.keys() - {"auto"},
    "verifier": verifiers.FAMILIES,
    "margins": [*scored.MARGINS, "rules", "tree", "dyadic"],  # those three have parts instead
    "views": views.FAMILIES,
    "estimators": BY_FAMILY.keys() - {"auto"},
    "flag": set(learning.FAMILIES) - {"auto"},
    "samples": [name for name in MAKERS if not name.startswith("auto")],
}


@pytest.mark.parametrize("table", TABLES)
def test_every_table_has_every_family(table):
    assert sorted(TABLES[table]) == sorted(FAMILY_NAMES)


@pytest.mark.parametrize("name", FAMILY_NAMES)
def test_a_family_has_what_a_fit_calls(name):
    needed = {"enter", "searched"} | ({"among", "lower_bound"} if name in LEARNED else set())
    assert needed <= vars(family_module(name)).keys()
    assert BY_FAMILY[name].__name__ == settings.BY_FAMILY[name].ESTIMATOR


def test_every_public_name_exists():
    assert all(getattr(provefit, name) for name in provefit.__all__)
    with pytest.raises(AttributeError):
        provefit.AutoClasifier  # noqa: B018


def test_loading_and_predicting_import_no_search_and_no_learner(tmp_path):
    for name, make in MAKERS.items():
        provefit.save(make().fit(*blobs()), tmp_path / f"{name}.json")
    script = (
        "import sys, provefit\n"
        "for path in sys.argv[1:]:\n"
        "    model = provefit.load(path)\n"
        "    model.predict([[0, 0]]), model.predict_proba([[0, 0]]), model.describe()\n"
        "print([m for m in sys.modules if m.startswith(('provefit._search', 'provefit._learn'))])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *(tmp_path / f"{name}.json" for name in MAKERS)],
        capture_output=True,
        text=True,
    )
    assert done.stdout == "[]\n", done.stderr


def test_overlapping_fits_keep_one_thread_and_give_the_rest_back():
    def threads():
        return {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"}

    entered, leave = threading.Event(), threading.Event()

    def other_fit():
        with environment.one_thread():
            entered.set()
            leave.wait()

    blas = environment.libraries().select(user_api="blas").lib_controllers
    usual = [library.num_threads for library in blas]
    environment._set_threads(blas, [2] * len(blas))
    before, other = threads(), threading.Thread(target=other_fit)
    other.start()
    entered.wait()
    with environment.one_thread():
        leave.set()
        other.join()
        during = threads()
    after = threads()
    environment._set_threads(blas, usual)
    assert (during, after) == ({1}, before)
