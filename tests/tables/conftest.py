import pytest

from provefit._tables import ReadOptions, read_training


@pytest.fixture
def save(tmp_path):
    def save(content, name="new.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(save):
    """Read text or bytes as a training file, with the labels in "y" unless told otherwise."""
    return lambda content, target="y", **options: read_training(
        save(content, "data.csv"), ReadOptions(target=target, **options)
    )
