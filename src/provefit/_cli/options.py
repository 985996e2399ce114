"""Arguments and flags that several commands share, and their remarks on standard error."""

import functools
import json
from collections.abc import Callable, Iterable
from typing import Any

import click

FRACTION = click.FloatRange(0, 1, min_open=True, max_open=True)

model_file = click.argument("model_path", metavar="MODEL")
data_file = click.argument("data", metavar="DATA")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead.")
force = click.option(
    "--force", is_flag=True, help="Replace the output even if it cannot be made again."
)
delta = click.option(
    "--delta", type=FRACTION, default=0.05, show_default=True, help="Chance of a false guarantee."
)
prevalence = click.option(
    "--prevalence", type=FRACTION, help="The share of positives where the model will be used."
)
independent = click.option(
    "--independent", is_flag=True, help="Declare that rows which look alike are separate draws."
)
seed = click.option(
    "--seed",
    default="0",
    metavar="N|random",
    callback=lambda _, __, text: None if text == "random" else number(text),
    help="Seeds the draw of rows; 'random' draws a fresh seed and records it.  [default: 0]",
)
decide_gaps = click.option(
    "--decide-gaps", is_flag=True, help="Also decide rows with a gap that training never had."
)

# The points to double the odds, and a score with its odds. Either may be left out.
Scale = tuple[float | None, tuple[float, float] | None]


def score_scale(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add --pdo and --odds to a command, which gets both as `scoring`."""

    @click.option("--pdo", type=float, help="Scale a lender's score: points to double the odds.")
    @click.option("--odds", metavar="SCORE=ODDS", help="A score with its odds, as in 600=50.")
    @functools.wraps(function)
    def gather(pdo: float | None, odds: str | None, **arguments: Any) -> Any:
        try:
            score, _, ratio = (odds or "").removesuffix(":1").partition("=")
            anchor = None if odds is None else (float(score), float(ratio))
        except ValueError:
            raise click.BadParameter("write it as in 600=50", param_hint="--odds") from None
        return function(scoring=(pdo, anchor), **arguments)

    return gather


def number(text: str | None) -> Any:
    """A whole number, a fraction, or the word itself; the estimator checks which it allows."""
    for kind in (int, float):
        try:
            return None if text is None else kind(text)
        except ValueError:
            continue
    return text


def warned() -> set[str]:
    """What this command has warned of so far, which its screen need not repeat."""
    context = click.get_current_context(silent=True)
    return context.meta.setdefault("warned", set()) if context else set()


def warn(message: str) -> None:
    warned().add(message)
    _say(f"Warning: {message}")


def note(*messages: str) -> None:
    for message in messages:
        _say(message)


def notices(messages: Iterable[str]) -> None:
    note(*(f"Note: {message}" for message in messages))


def _say(message: str) -> None:
    from provefit._tables import printable

    click.echo(printable(message), err=True)


def print_json(content: dict[str, Any]) -> None:
    import msgspec

    click.echo(json.dumps(msgspec.to_builtins(content), indent=2))
