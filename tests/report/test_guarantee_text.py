import subprocess
import sys
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from provefit._report import wording
from provefit._report.guarantee_text import describe_certificate
from provefit._report.rule_text import part_names
from provefit._report.screen import summary
from provefit._store.model import Search, WeightedSearch
from tests.report import models

TABLE = models.mixed_table()
MODEL = models.model_of(TABLE, models.tree(TABLE, models.plain(TABLE)))


def flat(text):
    return " ".join(text.split())


def share(text):
    return Fraction(text.removesuffix("%")) / 100


def certificate(miss=0.2001, alarm=0.1001, **changes):
    no, yes = MODEL.certificate.per_class
    per_class = (replace(no, bound=alarm), replace(yes, bound=miss))
    return replace(MODEL.certificate, per_class=per_class, **changes)


@given(st.floats(0, 1))
def test_percentages_are_rounded_to_the_safe_side_and_stay_close(value):
    exact, step = Fraction(repr(value)), Fraction(1, 1000)
    assert exact <= share(wording.at_most(value)) < exact + step
    assert exact - step < share(wording.at_least(value)) <= exact
    assert share(wording.confidence(value)) <= 1 - exact


@pytest.mark.parametrize(
    ("bound", "delta", "expected"),
    [
        (0.10701, 0.05, "at most 10.8% with 95% confidence"),
        (0.1, 0.1, "at most 10.0% with 90% confidence"),
        (0.000412, 1e-6, "at most 0.042% with 99.9999% confidence"),
        (1.0, 0.05 / 3, "at most 100% with 98.33% confidence"),
    ],
)
def test_the_headline(bound, delta, expected):
    assert f"true error {expected}" in describe_certificate(certificate(bound=bound, delta=delta))


def test_sensitivity_and_specificity_follow_the_positive_class():
    assert "sensitivity at least 79.9%" in describe_certificate(certificate())
    text = describe_certificate(replace(certificate(), positive=0))
    assert "sensitivity at least 89.9%" in text
    assert "specificity at least 79.9%" in text


def test_guarantees_at_a_prevalence():
    text = describe_certificate(certificate().restated(0.1, 1))
    assert "true error at most 11.1%" in text
    assert "positive predictive value at least 47.0%" in text
    assert "negative predictive value at least 97.5%" in text


def test_several_classes_have_no_sensitivity():
    model = models.model_of(TABLE, models.tree(TABLE, models.plain(TABLE), 4, 3), (1, 2, 3))
    assert "sensitivity" not in summary(model)


def test_the_use_of_rows_adds_up_and_groups_change_the_claim():
    grouped = certificate(groups=80, design_rows=tuple(range(50)), anchor_rows=(60,), scored=59)
    text = flat(describe_certificate(grouped))
    assert "a random row of a new group" in text
    assert "Of 200 rows in 80 groups, 50 were drawn at random" in text
    assert "1 was built into the rule (anchor rows), 90 were passed over" in text
    assert "59 were used to count errors" in text
    assert "fixed before" in flat(describe_certificate(certificate(route="fresh", ledger=())))


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        (Search(4, 4, 200, "all", "stumps"), "is optimal among stumps, on all 200 rows"),
        (Search(4, 3, 150, "rest", "stumps"), "within 1 error of optimal among stumps, on the 150"),
        (Search(4, 4, 200, "all", "x", WeightedSearch((1, 9), 20, 8)), "within a cost of 12 of"),
        (Search(4, 0, 200, "all", "x", WeightedSearch((1, 9), 20, 20)), "optimal under the class"),
    ],
)
def test_the_optimality_claim(search, expected):
    assert expected in flat(summary(replace(MODEL, search=search)))


def test_a_gap_is_told_only_if_something_was_proved():
    def text(lower_bound):
        search = Search(9, lower_bound, 80, "design", "stumps")
        return flat(summary(replace(MODEL, search=search, certificate=certificate(route="design"))))

    assert "within 7 errors of optimal among stumps, on the 80 design rows" in text(2)
    assert "optimal" not in text(0)


def test_the_summary_holds_notices_assumptions_and_left_out_columns():
    schema = replace(MODEL.schema, left_out={"id": "an identifier"})
    text = summary(replace(MODEL, schema=schema, notices=("the file is sorted", "a.csv is odd")))
    for expected in ("The file is sorted.", "a.csv", "drawn independently", "id (an identifier)"):
        assert expected in text


@pytest.mark.parametrize("build", [models.spheres, models.plane, models.linear, models.tree])
def test_users_text_is_kept_but_cannot_steer_the_terminal(build):
    table = models.numeric_table(models.HOSTILE)
    model = models.model_of(table, build(table, models.scaled(table)), ("[red]", "\x1b[0m\r\n"))
    text = summary(model) + "".join(part_names(model).values())
    assert all(line.isprintable() for line in text.split("\n"))
    assert all(name in text for name in models.HOSTILE[:6])
    assert r"\x1b[0m\r\n" in text


def test_text_loads_no_plotting_or_templates():
    code = "import sys, provefit._report.screen; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"matplotlib", "jinja2", "sklearn", "provefit._learners", "provefit._search"} & set(
        loaded.stdout.split()
    )
