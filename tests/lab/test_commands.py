import inspect
import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from provefit import InputError, lab
from provefit._cli import lab as lab_cli
from provefit._cli import plan as plan_cli

QUICK = {
    "shatter": "--rows 2,3",
    "growth": "",
    "decompose": "--family spheres --distribution ball --rows 8 --trials 2",
    "consistency": "--rows 10,20 --trials 2 --max-size 2 --dimension 3",
    "tradeoff": "--size 1 --inside malignant",
    "compare": "--error 0",
    "reduction": "--vertices 5 --max-k 2",
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def invoke(command, line):
    return CliRunner().invoke(command, line, catch_exceptions=False)


@pytest.mark.parametrize("name", lab_cli.command.commands)
def test_each_experiment_prints_json_and_writes_its_plot(name, tmp_path):
    outcome = invoke(lab_cli.command, f"{name} {QUICK[name]} --json")
    assert json.loads(outcome.stdout)["experiment"] == name
    (plot,) = tmp_path.iterdir()
    assert plot.name in outcome.stderr
    assert plot.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("command", [*lab_cli.command.commands.values(), plan_cli.command])
def test_commands_and_functions_have_the_same_defaults(command):
    parsed = command.make_context(command.name, [], resilient_parsing=True).params
    parameters = inspect.signature(getattr(lab, command.name)).parameters
    shared = [n for n, p in parameters.items() if n in parsed and p.default is not p.empty]
    assert shared
    assert [parsed[name] for name in shared] == [parameters[name].default for name in shared]


def test_tradeoff_reads_a_table_and_never_overwrites_it(tmp_path):
    values = np.random.default_rng(0).normal(size=60)
    text = "x;kind\n" + "".join(f"{value};{int(value > 0)}\n" for value in values)
    (tmp_path / "data.csv").write_text(text)
    line = "tradeoff data.csv --target kind --inside 1 --size 1"
    assert "around the class 1" in invoke(lab_cli.command, f"{line} -o plot.svg").stdout
    with pytest.raises(InputError, match="would overwrite"):
        invoke(lab_cli.command, f"{line} -o data.csv")
    assert (tmp_path / "data.csv").read_text() == text


@pytest.mark.parametrize(
    ("output", "message"), [("a.gif", "end its name"), ("b/a.png", "not exist")]
)
def test_a_bad_output_is_refused_before_any_work(output, message, monkeypatch):
    monkeypatch.setattr("provefit.lab._growth.growth", None)
    with pytest.raises(InputError, match=message):
        invoke(lab_cli.command, f"growth -o {output}")


def test_plan_takes_percentages_and_writes_no_file_unasked(tmp_path):
    outcome = invoke(plan_cli.command, "--error 7% --target 0.12")
    assert outcome.stdout == f"{lab.plan(0.07, target=0.12)}\n"
    assert not list(tmp_path.iterdir())
    assert invoke(plan_cli.command, "--error few --rows 9").exit_code == 2
    assert invoke(plan_cli.command, "--error 5%").exit_code == 2


def test_help_and_import_load_nothing_heavy():
    code = (
        "import sys, provefit.lab, provefit._cli.plan, provefit._cli.lab as cli\n"
        "cli.command(['--help'], standalone_mode=False)\n"
        "print({'numba', 'sklearn', 'matplotlib'} & set(sys.modules))"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert printed.endswith("set()\n")


def test_every_public_name_is_documented():
    assert all(getattr(lab, name).__doc__ for name in lab.__all__)
    assert not hasattr(lab, "resolve")
