import re
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from provefit._certify.goal import Goal
from provefit._report.frontier_text import describe_frontier, unbeaten
from provefit._report.rule_text import describe_rule
from provefit._report.screen import screen, summary
from provefit._rules.branches import Fork, Leaf, Tree
from provefit._rules.rule import Rule
from provefit._store.document import read_model
from tests.report import models

TABLE = models.numeric_table("abc", n=200)
STUMP = Rule(models.plain(TABLE), Tree((Fork(0, 0.5, 2), Leaf(0), Leaf(1))))
MODEL = models.model_of(TABLE, STUMP)
OWN = replace(MODEL.frontier[1], terms=1, card=True, bound=0.2, class_bounds=(0.3, 0.1))
LONG = replace(OWN, family="linear", kind="prototypes", terms=1080, card=False, bound=0.15)
FORMAT_1 = sorted((Path(__file__).parents[1] / "modelfile" / "format-1").glob("*.json"))


def flat(text):
    return " ".join(text.split())


def offered(*rows, row=0, **changes):
    return replace(MODEL, frontier=rows, row=row, **changes)


def with_counts(no, yes, **changes):
    """The model, with these errors and scored rows in each class."""
    counts = zip(MODEL.certificate.per_class, (no, yes), strict=True)
    per_class = tuple(replace(entry, errors=k, scored=n) for entry, (k, n) in counts)
    totals = {"errors": no[0] + yes[0], "scored": no[1] + yes[1], "per_class": per_class}
    return replace(MODEL, certificate=replace(MODEL.certificate, **totals), **changes)


def test_the_screen_opens_with_the_card_and_names_the_baseline():
    text = screen(with_counts((6, 144), (10, 56)))
    assert text.startswith(describe_rule(MODEL))
    assert "A decision tree of 1 term: true error at most" in text
    assert (
        'Always saying "no" errs on 28.0% of the 200 scored rows, and this model on 8.0%.' in text
    )
    assert "Warning" not in text


def test_a_long_rule_is_left_to_show():
    table = models.numeric_table([f"e{j}" for j in range(60)])
    model = models.model_of(table, models.linear(table, models.scaled(table)))
    assert screen(model).count("\n") < 10
    assert "provefit show" in screen(model)
    assert "e59" in summary(model)


def test_a_class_that_is_mostly_missed_is_a_warning_unless_the_headline_shows_it():
    assert 'misses most rows of "yes" (11 of 20 scored)' in screen(with_counts((0, 180), (11, 20)))
    assert "misses" not in screen(with_counts((0, 180), (10, 20)))
    assert "misses" not in screen(with_counts((100, 180), (0, 20), goal=Goal(1, 0.5)))


def test_signs_of_a_void_guarantee_stand_beside_the_headline():
    model = replace(MODEL, warnings=("rows repeat",), notices=("a column was left out",))
    for text in (screen(model), summary(model)):
        assert "in doubt" in text
        assert "Warning: Rows repeat." in text
        assert "A column was left out." in text
    assert "left out" not in screen(model, said=model.notices)


def test_one_line_gives_the_other_kind_of_model_and_its_flag():
    beside_card = flat(summary(offered(OWN, LONG)))
    assert "similarity score of 1,080 terms, has true error at most 15.0%" in beside_card
    assert "add --row 1 (on new data, --terms any)." in beside_card
    assert "has true error at most 20.0%: add --row 0 (on new data, --terms 10)." in flat(
        summary(offered(OWN, LONG, row=1))
    )
    assert "--terms" not in screen(offered(OWN, replace(LONG, bound=0.3)))
    assert "--row" not in screen(offered(OWN))


def test_a_screening_rule_leads_with_sensitivity_and_so_does_its_frontier():
    fewer_alarms = replace(OWN, terms=2, bound=0.9, class_bounds=(0.25, 0.2))
    too_few_found = replace(OWN, terms=3, bound=0.1, class_bounds=(0.01, 0.21))
    model = offered(OWN, fewer_alarms, too_few_found, goal=Goal(1, 0.8))
    assert re.search(r'1 term: sensitivity at least \S+ for "yes" and specificity', screen(model))
    header, *rows = describe_frontier(model).split("\n\n")[0].splitlines()
    assert header.endswith("sensitivity at least  specificity at least")
    assert [row.split()[-2:] for row in rows] == [["90.0%", "70.0%"], ["80.0%", "75.0%"]]


def test_the_frontier_lists_the_rows_that_no_shorter_row_beats_and_its_own():
    rng = np.random.default_rng(0)
    for _ in range(50):
        terms, bounds = rng.integers(0, 6, 12).tolist(), (rng.permutation(12) / 20).tolist()
        rows = [replace(OWN, terms=t, bound=b) for t, b in zip(terms, bounds, strict=True)]
        best = {
            i
            for i, row in enumerate(rows)
            if not any(other.terms <= row.terms and other.bound < row.bound for other in rows)
        }
        listed = unbeaten(offered(*rows, row=3))
        assert set(listed) == best | {3}
        assert [terms[i] for i in listed] == sorted(terms[i] for i in listed)


def test_the_frontier_keeps_the_numbers_that_select_takes():
    text = describe_frontier(offered(replace(LONG, bound=0.9), LONG, OWN, row=2))
    assert [line.split()[:3] for line in text.splitlines()[1:3]] == [
        ["2", "*", "decision"],
        ["1", "similarity", "score"],
    ]
    assert "Not listed: 1 model " in flat(text)


@pytest.mark.parametrize("goal", [Goal(1), Goal(1, 0.1)])
def test_with_groups_every_limit_says_what_it_is_about(goal):
    model = offered(OWN, LONG, goal=goal, certificate=replace(MODEL.certificate, groups=200))
    texts = screen(model.restated(0.1)), summary(model.restated(0.1))
    sentences = [s for text in texts for s in re.split(r"\. |: - | - ", flat(text))]
    limits = [s for s in sentences if re.search(r"(error|ity|value) at (most|least) \d", s)]
    assert len(limits) > 10
    assert all("for a random row of a new group" in sentence for sentence in limits)
    assert "for a random row of a new group" in flat(describe_frontier(model))


@pytest.mark.parametrize("path", FORMAT_1, ids=lambda path: path.stem)
def test_files_of_format_1_still_print(path):
    model = read_model(path)
    assert "with 95% confidence" in flat(screen(model))
    assert "Assumptions" in summary(model)
    assert f"{model.row} *" in describe_frontier(model)
