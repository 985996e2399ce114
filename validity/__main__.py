"""Count how often each guarantee is false, and print the counts as Markdown.

Exits with 1 if any is false more often than its delta explains.
"""

import argparse
import math
import sys
import time

from joblib import Parallel, delayed

from validity.scenarios import SCENARIOS, most_failures, power, simulate

_COLUMNS = {
    "error": "error",
    "classes": "classes",
    "risks": "risks",
    "risks at a prevalence": "restated risks",
    "subgroups": "subgroups",
    "error on decided rows": "decided error",
    "share decided": "share decided",
    "floor": "floor",
    **{name: name for name in ("precision", "AUC", "AUC gained", "errors saved")},
    **{name: name for name in ("net benefit", "useful cuts", "calibration")},
}

parser = argparse.ArgumentParser(prog="python -m validity", description=__doc__)
parser.add_argument("words", nargs="*", help="run only the scenarios whose name holds one of these")
parser.add_argument("--size", type=float, default=1.0, help="multiplies the trials (default: 1)")
parser.add_argument("--jobs", type=int, default=1, help="processes (default: 1)")


def _run(name: str, size: float) -> tuple[str, int, dict[str, int], float]:
    start, trials = time.process_time(), math.ceil(size * SCENARIOS[name].trials)
    counts = simulate(SCENARIOS[name], trials)
    if "subgroups by class" in counts:
        counts["subgroups"] = counts.pop("subgroups by class")
    return name, trials, counts, time.process_time() - start


def main() -> int:
    arguments = parser.parse_args()
    names = [name for name in SCENARIOS if any(word in name for word in arguments.words or [""])]
    if not names or not 0 < arguments.size < math.inf:
        parser.error(f"give a positive size, and words from: {'; '.join(SCENARIOS)}")
    header = ["scenario", "delta", "trials", "allowed", "power", *_COLUMNS.values(), "seconds"]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    runs = Parallel(arguments.jobs, return_as="generator")
    too_often = []
    for name, trials, counts, seconds in runs(delayed(_run)(n, arguments.size) for n in names):
        delta = SCENARIOS[name].delta
        allowed = most_failures(trials, delta)
        failures = [counts.get(key, "") for key in _COLUMNS]
        cells = [
            name,
            delta,
            trials,
            allowed,
            f"{power(trials, delta):.0%}",
            *failures,
            round(seconds),
        ]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
        too_often += [f"{name}: {key}" for key, count in counts.items() if count > allowed]
    print("\nFalse too often:", "; ".join(too_often) or "none")
    return 1 if too_often else 0


if __name__ == "__main__":
    sys.exit(main())
