"""provefit demo"""

import shlex
import tempfile
from pathlib import Path

import click

from provefit._base.errors import InputError
from provefit._base.files import replacing
from provefit._cli.options import note

_DATA, _MODEL = "breast-cancer.csv", "model.json"


@click.command("demo", short_help="Fit and verify a scorecard on a real table.")
@click.option("--keep", metavar="FOLDER", help="Keep the table and the model in this folder.")
def command(keep: str | None) -> None:
    """Fit and verify a scorecard on the Wisconsin breast cancer data bundled with scikit-learn."""
    if keep is None:
        with tempfile.TemporaryDirectory() as folder:
            _run(Path(folder))
        note("", "To try the other commands on these files: provefit demo --keep demo")
        return
    data, model = Path(keep) / _DATA, Path(keep) / _MODEL
    if data.exists() or model.exists():
        raise InputError(f"{keep} already holds {_DATA} or {_MODEL}; name another folder")
    Path(keep).mkdir(parents=True, exist_ok=True)
    _run(Path(keep))
    note("", f"Next: {shlex.join(['provefit', 'report', str(model), str(data)])}")


def _run(folder: Path) -> None:
    note("569 breast tumours, each with 30 measurements of its cell nuclei and a diagnosis.")
    from sklearn.datasets import load_breast_cancer

    from provefit._cli import fit, verify
    from provefit._workflows.verify import verify_file

    cancer = load_breast_cancer(as_frame=True)
    table = cancer.data.assign(diagnosis=cancer.target_names[cancer.target])
    with replacing(folder / _DATA) as stream:
        table.to_csv(stream, index=False)
    data, model = str(folder / _DATA), str(folder / _MODEL)
    card = ["--target", "diagnosis", "--positive", "malignant", "--family", "scorecard"]
    click.echo(f"\n$ provefit fit {shlex.join([_DATA, *card, '-o', _MODEL])}\n")
    fit.command.main([data, *card, "-o", model], standalone_mode=False)
    click.echo(f"\n$ provefit verify {_MODEL} {_DATA}\n")
    verdict = verify_file(model, data, {}).verdict
    if not verdict.ok:
        click.echo(str(verdict))
        verify.exit_by(verdict)
    click.echo(f"{verdict.headline}\n[and its {len(verdict.checks)} checks, and what it assumes]")
