import pytest
from click.testing import CliRunner

from provefit._cli import main
from tests.samples import clinic


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs provefit in a folder that holds clinic.csv, and checks the exit status."""
    monkeypatch.chdir(tmp_path)
    X, y = clinic()
    X.assign(state=y, id=[f"{i:04}" for i in range(len(y))]).to_csv("clinic.csv", index=False)

    def invoke(line, *more, status=0, stdin=None):
        arguments = [*line.split(), *map(str, more)]
        result = CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke
