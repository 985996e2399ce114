import dataclasses
import math
import re
import shlex
from html.parser import HTMLParser
from itertools import pairwise

import numpy as np
import pytest
from msgspec.structs import replace

from provefit._report.families import view_of
from provefit._report.findings import CertifiedRows
from provefit._report.page import render_card, render_page, slack_shares
from provefit._report.reaches import sphere_reaches
from provefit._report.report import Report
from provefit._rules.branches import Leaf, Tree
from provefit._rules.rule import Rule
from provefit._rules.steps import Project, Prototypes, Root
from provefit._store.history import Validation
from provefit._tables import Table
from provefit._verify import Check
from provefit.bounds import binomial_upper
from tests.report import models
from tests.samples import sketch_of

TABLE = models.mixed_table()
TREE = models.model_of(TABLE, models.tree(TABLE, models.plain(TABLE)))
FAMILIES = [models.spheres, models.plane, models.linear, models.tree]


class Parsed(HTMLParser):
    """The text, tags and links of a page, whose tags must nest properly."""

    def __init__(self, html):
        super().__init__()
        self.text, self.tags, self.links, self.open = "", set(), [], []
        self.feed(html)
        assert not self.open

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name.endswith(("href", "src"))]
        if tag not in ("meta", "br"):
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag
        self.text += " " * (tag in ("td", "th"))

    def handle_data(self, data):
        self.text += data if "style" not in self.open else ""


def page(model, table=TABLE, verdict=models.VERDICT, prevalence=None, **changes):
    rows = CertifiedRows(table, models.noisy_labels(table, model.rule))
    names = {"model_name": "m.json", "data_name": "d.csv"}
    return render_page(Report(model.restated(prevalence), rows, verdict, **names | changes))


@pytest.mark.parametrize("build", FAMILIES)
def test_a_page_is_offline_and_users_text_stays_text(build):
    table = models.numeric_table(models.HOSTILE)
    model = models.model_of(table, build(table, models.scaled(table)), ("<script>", '"><img>'))
    model = replace(model, notices=("<iframe>",))
    verdict = dataclasses.replace(
        models.VERDICT, unchecked=["<iframe>"], warnings=["<iframe>"], left_out={"<link>": ""}
    )
    whole = page(model, table, verdict=verdict, data_name="<img>.csv")
    for html in (whole, render_card(model)):
        parsed = Parsed(html)
        assert not parsed.tags & {"script", "img", "iframe", "link"}
        assert all(link.startswith("#") for link in parsed.links)
        assert not re.search(r"https?:|@import|url\((?!#)|\x1b", html)
        assert all(text in parsed.text for text in ("<script>", '"><img>', "<iframe>"))
    shown = Parsed(whole).text
    assert all(name in shown for name in models.HOSTILE[:6])


def test_a_page_holds_what_a_reviewer_needs():
    parsed = Parsed(page(TREE, prevalence=0.25))
    bound = math.ceil(1000 * TREE.certificate.bound) / 10
    assert "svg" in parsed.tags
    for expected in (
        f"at most {bound}%",
        "drawn independently",
        "At a prevalence of 25%",
        f"leaf {TREE.rule.size}:",
        "Finite sample",
        "optimal among rules of this size",
        "The certificate holds.",
        "The sampling",
    ):
        assert expected in parsed.text


def test_a_failed_verdict_takes_the_headline():
    checks = [Check("bound", False, "too low")]
    verdict = dataclasses.replace(models.VERDICT, checks=checks)
    html = page(replace(TREE, certificate=replace(TREE.certificate, bound=0.0)), verdict=verdict)
    assert "did not pass verification" in re.search("<h1>(.*)</h1>", html)[1]
    assert "too low" in html
    assert "certificate holds" not in html


def test_the_command_survives_a_shell():
    text = Parsed(page(TREE, model_name="-m.json", data_name="it's $(my) data.csv")).text
    command = shlex.split(re.search("provefit verify .*", text)[0])
    assert command == ["provefit", "verify", "./-m.json", "it's $(my) data.csv"]


def test_a_prototype_is_placed_in_the_users_units():
    table = models.numeric_table("ab")
    features = models.scaled(table)
    point = features.transform(np.array([[1.5, -0.25]]))[0]
    rule = models.linear(table, features.then(Prototypes((tuple(point),), (1.0, 1.0), (1.0,))))
    assert (
        "closeness 1 to a = 1.5, b = -0.25"
        in Parsed(page(models.model_of(table, rule), table)).text
    )


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("build", "factor"), [(models.linear, 1e300), (models.spheres, 1e-300)])
def test_extreme_columns_give_finite_bars(build, factor):
    table = models.numeric_table("ab")
    table.values[:, 0] *= factor
    html = page(models.model_of(table, build(table, models.plain(table))), table)
    assert not re.search(r"\b(nan|inf)\b", html)


def test_a_constant_model_has_a_page():
    model = models.model_of(TABLE, Rule(models.plain(TABLE), Tree((Leaf(0),))))
    assert 'Predict "no" for every row' in Parsed(page(model)).text


def test_the_cards_styles_are_scoped():
    styles = re.search("<style>(.*)</style>", render_card(TREE), re.DOTALL)[1]
    selectors = [s for rule in re.findall(r"([^{}]+)\{", styles) for s in rule.split(",")]
    assert selectors
    assert all(selector.strip().startswith(".provefit-card") for selector in selectors)


def test_the_slack_runs_from_zero_to_the_bound():
    certificate = TREE.certificate
    shares = slack_shares(certificate)
    assert [share.name for share in shares[2:]] == [entry.name for entry in certificate.ledger]
    assert all(a.start <= a.end == b.start for a, b in pairwise(shares))
    assert shares[1].end == binomial_upper(certificate.errors, certificate.scored, math.log(0.05))
    assert (shares[0].start, shares[-1].end) == (0, certificate.bound)


@pytest.mark.parametrize("build", FAMILIES)
def test_the_parts_tell_of_no_few_rows(build):
    model = models.model_of(TABLE, build(TABLE, models.scaled(TABLE)))
    labels = models.noisy_labels(TABLE, model.rule)
    parts = view_of(model).counted_parts(TABLE, labels)
    withheld = 200 - sum(part.rows for part in parts)
    assert not any(0 < rows < 10 for rows in (withheld, *(part.rows for part in parts)))
    assert withheld or sum(part.errors for part in parts) == 8


@pytest.mark.parametrize("step", [Root((1, 0, 2)), Project(((1.0, 2.0, 0.5), (0.0, -3.0, 1.0)))])
def test_a_reach_ends_where_the_sphere_does(step):
    table = models.numeric_table("abc")
    model = models.model_of(table, models.spheres(table, models.scaled(table).then(step), [1]))
    found = sphere_reaches(model.rule, model.schema, model.rule.hypothesis, table)
    assert len(found.by_sphere[0]) == 3
    for column, centre, extent, _ in found.by_sphere[0]:
        if extent.text.startswith("±"):
            low, high = (float(centre.text) + side * float(extent.text[2:]) for side in (-1, 1))
        else:
            low, high = map(float, extent.text.split(" to "))
        j, rows, nudge = "abc".index(column), np.tile(table.values[0], (4, 1)), (high - low) / 100
        rows[:, j] = low - nudge, low + nudge, high - nudge, high + nudge
        assert model.rule.decide(Table(table.columns, rows)).labels.tolist() == [0, 1, 1, 0]


def test_a_replay_that_was_not_repeated_is_neither_a_pass_nor_a_failure():
    checks = (*models.VERDICT.checks, Check("replay", False, "the rule differs"))
    verdict = dataclasses.replace(models.VERDICT, checks=checks, remedy="install numpy 2.1")
    text = Parsed(page(TREE, verdict=verdict)).text
    assert all(part in text for part in ("Not repeated", "install numpy 2.1", "not checked"))
    assert not re.search("Passed|Failed|certificate holds|does not hold", text)


def test_a_weight_on_a_root_is_not_shown_as_one_on_the_column():
    table = models.numeric_table(["area", "width"])
    rule = models.linear(table, models.scaled(table, models.plain(table).then(Root((2, 0)))))
    weights = view_of(models.model_of(table, rule)).picture(table, np.zeros(120, int))
    names = {weight.feature for weight in weights.arguments["weights"]}
    assert names == {"fourth root of area, scaled", "width, scaled"}


def test_a_validation_above_the_bound_is_named_on_the_first_page():
    fresh = replace(TREE.certificate, route="fresh", digest="cd")
    sketch = sketch_of(TABLE)
    found = (
        Validation("east", fresh, sketch),
        Validation(
            "west", replace(fresh, errors=int(TREE.certificate.bound * fresh.scored) + 1), sketch
        ),
    )
    front = page(replace(TREE, validations=found)).partition("<main>")[0]
    assert "west" in front
    assert "east" not in Parsed(front.partition("<body>")[2]).text.replace("least", "")
