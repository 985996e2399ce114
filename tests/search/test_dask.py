"""The exact searches on a cluster of real processes on loopback."""

import os
import signal
from contextlib import contextmanager

import joblib
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.model_selection import GridSearchCV

import provefit
from provefit._base import budget, workers
from provefit._base.budget import Budget
from provefit._cli import main
from tests.samples import blobs

distributed = pytest.importorskip("distributed")

LOOPBACK = {
    "protocol": "tcp://",
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "silence_logs": 50,
}
SEARCHES = {
    "one-sphere": (provefit.SphereClassifier(1, scale=None), blobs(4000, d=16, apart=1)),
    "spheres": (provefit.SphereClassifier(3, scale=None, inside=1), blobs(300, d=4, apart=1)),
    "pairs": (provefit.PairHyperplaneClassifier(scale=None), blobs(500, d=4, apart=1)),
    "linear": (provefit.LinearClassifier(), blobs(120, d=3, apart=1)),
    "tree": (provefit.TreeClassifier(max_depth=3), blobs(900, d=6, apart=1)),
}


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as local:
        yield local


@pytest.fixture
def slices(monkeypatch):
    """Every slice sent to the cluster. They are made short, so that small searches have many."""
    monkeypatch.setattr(workers, "_CLUSTER_SLICE_WORK", 3_000_000)
    sent, submit = [], distributed.Client.submit

    def counting(self, function, *arguments, **named):
        sent.append(function.__name__)
        return submit(self, function, *arguments, **named)

    monkeypatch.setattr(distributed.Client, "submit", counting)
    return sent


@pytest.mark.parametrize(("model", "data"), SEARCHES.values(), ids=SEARCHES.keys())
def test_optimum_and_proof_equal_the_local_ones(cluster, slices, model, data):
    local = model.fit(*data).search_
    with distributed.Client(cluster):
        assert model.fit(*data).search_ == local
    assert local.optimal
    assert slices.count("_advance") > slices.count("_unbox") > 0
    assert provefit.verify(model, *data, replay=True).ok


def test_data_travel_once_however_many_slices_there_are(cluster, slices):
    model, data = SEARCHES["pairs"]
    with distributed.Client(cluster):
        model.fit(*data)
    assert slices.count("_unbox") == 1
    assert slices.count("_advance") > 10


def test_a_killed_worker_changes_nothing(cluster, slices, monkeypatch):
    model, data = SEARCHES["pairs"]
    local, spend, killed = model.fit(*data).search_, Budget.spend, []
    with distributed.Client(cluster) as client:

        def killing(self, *arguments, **named):
            if len(slices) > 8 and not killed:
                holder = next(address for address, keys in client.has_what().items() if keys)
                killed.append(client.run(os.getpid)[holder])
                os.kill(killed[0], signal.SIGKILL)
            return spend(self, *arguments, **named)

        monkeypatch.setattr(Budget, "spend", killing)
        assert model.fit(*data).search_ == local
    assert killed


def test_a_fit_inside_a_worker_searches_there(cluster):
    model, data = SEARCHES["pairs"]
    grid = GridSearchCV(model, {"random_state": [0, 1]}, cv=2, n_jobs=-1, refit=False)
    local = grid.set_params(n_jobs=1).fit(*data).best_score_
    with distributed.Client(cluster), joblib.parallel_config("dask"):
        assert grid.set_params(n_jobs=-1).fit(*data).best_score_ == local


@contextmanager
def own_cluster(n_workers):
    with (
        distributed.LocalCluster(n_workers=n_workers, processes=False, **LOOPBACK) as local,
        distributed.Client(local) as client,
    ):
        yield client


def assert_stops_with_a_model(model, data):
    with pytest.warns(RuntimeWarning, match="has no workers") as caught:
        model.fit(*data)
    assert sum("no workers" in str(warning.message) for warning in caught) == 1
    assert not model.search_.optimal
    assert model.score(*data) > 0.6
    assert provefit.verify(model, *data, replay=True).ok


@pytest.mark.parametrize("stop", ["time limit", "interrupt", "patience"])
def test_a_cluster_without_workers_stops_the_search(stop, monkeypatch):
    model = provefit.TreeClassifier(max_depth=3, time_limit=1 if stop == "time limit" else None)
    monkeypatch.setattr(budget, "_LONGEST_ABSENCE", 0.3 if stop == "patience" else 1e9)
    if stop == "interrupt":
        absence = workers.Cluster.absence

        def interrupted(self):
            signal.raise_signal(signal.SIGINT)
            return absence(self)

        monkeypatch.setattr(workers.Cluster, "absence", interrupted)
    with own_cluster(0), budget.stopping_on_interrupt():
        assert_stops_with_a_model(model, SEARCHES["tree"][1])


@pytest.mark.parametrize("leaving", ["workers", "client"])
def test_a_cluster_that_goes_away_leaves_the_best_model(leaving, slices, monkeypatch):
    monkeypatch.setattr(budget, "_LONGEST_ABSENCE", 0.3)
    spend = Budget.spend
    with own_cluster(1) as client:

        def leave(self, *arguments, **named):
            if len(slices) > 8:
                monkeypatch.setattr(Budget, "spend", spend)
                client.cluster.scale(0) if leaving == "workers" else client.close()
            return spend(self, *arguments, **named)

        monkeypatch.setattr(Budget, "spend", leave)
        assert_stops_with_a_model(provefit.PairHyperplaneClassifier(), blobs(2000, d=4, apart=1))


def test_the_scheduler_flag(cluster, slices, tmp_path):
    X, y = SEARCHES["pairs"][1]
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(tmp_path / "data.csv", index=False)
    flags = ["--target", "y", "--family", "pairs", "--scheduler", cluster.scheduler_address]
    result = CliRunner().invoke(main, ["fit", str(tmp_path / "data.csv"), *flags])
    assert "is optimal" in result.stdout
    assert slices
