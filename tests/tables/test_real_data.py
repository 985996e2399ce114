import numpy as np
import pandas as pd
import pytest

from provefit._tables import (
    ReadOptions,
    code_labels,
    conform,
    digest,
    read_batches,
    read_training,
)
from tests.tables.reading import fingerprint, rescored

CLEAN = (
    "banana banknote haberman htru ionosphere magic phoneme pima raisin rice segment sonar "
    "spambase wdbc wilt wisconsin"
)


@pytest.mark.parametrize("name", CLEAN.split())
def test_clean_sets_lose_nothing(shared, name):
    path = shared / "data" / f"{name}.csv"
    data = read_training(path, ReadOptions(target="label"))
    frame = pd.read_csv(path)
    assert np.array(data.classes)[data.labels].tolist() == frame.pop("label").tolist()
    assert np.allclose(data.table.values, frame.to_numpy(float), rtol=1e-15, atol=0)
    assert data.notices == ()


@pytest.mark.parametrize(
    ("name", "target", "shape", "categories", "unlabelled", "left_out"),
    [
        ("raw-penguins.csv", "Species", (344, 13), 6, 0, 3),
        ("raw-penguins.csv", "Sex", (333, 13), 6, 11, 3),
        ("raw-horse-colic.csv", "24", (300, 27), 3, 0, 0),
        ("raw-german-credit.csv", "last", (1000, 20), 13, 0, 0),
        ("sms-embeddings.npz", None, None, 0, 0, 0),
    ],
)
def test_raw_files_read_unedited(shared, name, target, shape, categories, unlabelled, left_out):
    path = shared / "data" / name
    data = read_training(path, ReadOptions(target=target))
    table = data.table
    assert table.values.shape == (shape or np.load(path)["X"].shape)
    assert len(table.levels) == categories
    assert (data.unlabelled, len(data.left_out)) == (unlabelled, left_out)
    assert fingerprint(rescored(path, data)) == fingerprint(data)
    batches = read_batches(path, data.options, table.columns, table.named)
    assert sum(len(batch.table) for batch in batches) == len(table) + unlabelled


def test_a_frame_of_the_file_has_its_digest(shared):
    path = shared / "data" / "raw-penguins.csv"
    data = read_training(path, ReadOptions(target="Species"))
    assert list(data.left_out) == ["Sample Number", "Individual ID", "Comments"]
    frame = pd.read_csv(path)
    table = conform(frame, data.table.columns, named=True)
    codes = code_labels(frame["Species"], data.classes)
    assert digest(table, codes, None) == fingerprint(data)
