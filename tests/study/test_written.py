"""Rules written as TOML mean what they say, and drafts survive being written out."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import provefit
from provefit import DataWarning, InputError
from provefit._certify.layout import Layout
from provefit._rules.branches import Clause, Fork, Leaf, RuleList, Tree
from provefit._rules.conditions import Condition, Steps
from provefit._rules.features import Features
from provefit._rules.inputs import Cell, Level, Levels, Missing, Number
from provefit._rules.rule import Rule
from provefit._rules.scorecard import Line, Scorecard
from tests.study.wards import SCORE, by_score, patients, written, xy

ROWS = patients(300, 0).assign(
    smoker=lambda rows: rows.pulse % 3 == 0,
    seen=lambda rows: pd.Timestamp("2024-01-01") + pd.to_timedelta(rows.pulse, "D"),
    grade=lambda rows: rows.pulse % 4,
)
ROWS.loc[::7, "ward"] = None


def predicted(text, rows=ROWS):
    X, y = xy(rows)
    return provefit.draft(written(text), X, y).predict(X)


def test_a_scorecard_adds_up_its_points():
    assert (predicted(SCORE) == by_score(ROWS)).all()


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("age<60", ROWS.age < 60),
        ("Age ≥ 60", ROWS.age >= 60),
        ("marker <= 1", ROWS.marker <= 1),
        ("marker > 1e0, or missing", ~(ROWS.marker <= 1)),
        ("marker is missing", ROWS.marker.isna()),
        ("ward is not missing", ROWS.ward.notna()),
        ("ward is a, b or c", ROWS.ward.isin(list("abc"))),
        ("ward = `a`", ROWS.ward == "a"),
        ("ward is not a", ROWS.ward.notna() & (ROWS.ward != "a")),
        ("ward is not a or missing", ROWS.ward != "a"),
        ("smoker is true", ROWS.smoker),
        ("smoker is not TRUE", ~ROWS.smoker),
        ("grade is 1 or 3.0", ROWS.grade.isin([1, 3])),
        ("seen >= 2024-03-15", ROWS.seen >= "2024-03-15"),
        (
            "age > 40 AND age <= 50 and ward != d",
            ROWS.eval("40 < age <= 50 & ward in ['a','b','c']"),
        ),
    ],
)
def test_conditions(condition, expected):
    text = f'[rules]\nlines = [{{ if = "{condition}", then = "ill" }}]\nelse = "well"'
    assert ((predicted(text) == "ill") == expected).all()


def test_steps_count_full_steps():
    line = (
        '{ steps = "marker from 0.3 to 1.5 by 0.4, missing as 0.7", if = "age > 30", points = 2 }'
    )
    text = f'[scorecard]\nlines = [{line}]\npredict = "well"\nat = 4'
    assert ((predicted(text) == "well") == ((ROWS.marker >= 1.1) & (ROWS.age > 30))).all()


@pytest.mark.parametrize(("relation", "family"), [("<=", "tree"), ("<", "rules")])
def test_trees(relation, family):
    text = (
        f'[tree]\nif = "age {relation} 50"\n'
        '[tree.then]\nif = "marker > 1 or missing"\nthen = "ill"\nelse = "well"\n'
        '[tree.else]\nif = "ward is not a"\nthen = "well"\nelse = "ill"\n'
    )
    young, elsewhere = ROWS.eval(f"age {relation} 50"), ROWS.ward.isin(list("bcd"))
    assert ((predicted(text) == "ill") == np.where(young, ~(ROWS.marker <= 1), ~elsewhere)).all()
    assert provefit.draft("rule.toml", *xy(ROWS)).family == family


def test_points_for_several_classes():
    rows = ROWS.assign(state=ROWS.grade % 3)
    line = '{ if = "age > 50", points = { 2 = 3, 0 = -1 } }'
    found = predicted(f"[scorecard]\nlines = [{line}]\nstart = {{ 1 = 1 }}", rows)
    assert (found == np.where(rows.age > 50, 2, 1)).all()


def test_the_bands_are_those_written():
    found = provefit.certify(written(SCORE + "bands = [1, 5]"), *xy(ROWS))
    totals = 2 * (ROWS.age >= 60) + 3 * ~(ROWS.marker <= 1.5) + ROWS.ward.isin(["b", "c"])
    counts = np.bincount(np.digitize(totals, [1, 3, 5])).tolist()
    assert [band.rows for band in found.risks.bands] == counts


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("points = 2", "pionts = 2", "lines[1].pionts: this key is unknown (did you mean 'points'"),
        ("points = 3", "points = 1.00005", "lines[2].points: points are numbers with at most 4"),
        ("points = 3", 'points = "3"', "lines[2].points: this must be a whole number"),
        ("points = 3", "points = 99999999", "scorecard: points are at most"),
        ("age >= 60", "agee >= 60", "lines[1].if: X has no column 'agee' (did you mean 'age'"),
        ("age >= 60", "age >= 1,200", "lines[1].if: '1,200' is not a number"),
        ("age >= 60", "age >= 60 years", "'60 years' is not a number"),
        ("age >= 60", "age >= 2024-02-30", "is not a date"),
        ("age >= 60", "age over 60", "'age over 60' is not a condition"),
        ("age >= 60", "40 < age < 60", "asks two things"),
        ("age >= 60", "age > 1 or pulse > 2", '"or" joins only categories'),
        ("age >= 60", "`age >= 60", "is not closed"),
        ("age >= 60", "ward > 1", "reads it as a number"),
        ("age >= 60", "age > 1 and age > 2 and age > 3", "lines[1]: a line has one test or two"),
        ("age >= 60", "__import__('os').remove('rule.toml')", "is not a condition"),
        ('if = "age >= 60"', 'steps = "age from 0 to 10 by 3"', "no whole number of steps"),
        ('if = "age >= 60"', 'steps = "age from 0 to 1e9 by 1"', "lines[1].steps: a line has"),
        ("b or c", "B", "lines[3].if: no row has 'B' in 'ward' (did you mean 'b'"),
        ('"ill"', '"il"', "scorecard.predict: 'il' is not one of the table's labels"),
        ('"ill"', "“ill”", "not valid TOML: Invalid value (at line 9"),
        ("at = 3", "", "scorecard.at: this key is needed"),
        ("at = 3", "at = 3\n[tree]", "has both [scorecard] and [tree]"),
        ("[scorecard]", "[scorcard]", "did you mean 'scorecard'"),
        ("[scorecard]", "max_error = 5\n[scorecard]", "max_error: this is a share"),
        ("[scorecard]", "[reading]\nmissing = 3\n[scorecard]", "reading: Expected `array`"),
        ("at = 3", "at = " + "[" * 5000, "nested too deeply"),
        ("at = 3", "#" * 2**21, "limit of 1 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_told_with_its_key(old, new, message):
    with pytest.raises(InputError, match=re.escape(message)):
        predicted(SCORE.replace(old, new))


def test_a_category_that_never_occurs_is_pointed_out():
    with pytest.warns(DataWarning, match="no row has 'icu' in 'ward'"):
        predicted(SCORE.replace("b or c", "icu"))


def test_a_file_from_notepad():
    Path("rule.toml.txt").write_bytes(
        SCORE.replace("\n", "\r\n").replace(" = ", "\u00a0= ").encode("utf-8-sig")
    )
    X, y = xy(ROWS)
    assert (provefit.draft("rule.toml.txt", X, y).predict(X) == by_score(ROWS)).all()


LEVELS = ("a or b", "missing", "<5", 'it`s "x"', "True", "x, y", "not", "\\ \x7f é", "a  b")
NAMES = ("a and b", "x <= 3", "flag is", "from 1 to 2 by 1", "`")


def random_rule(rng, n_classes):
    number, fill = rng.integers(-2, 3, 2) / 10
    subset = tuple(rng.choice(LEVELS, rng.integers(1, 4), replace=False).tolist())
    flags = (Level(1, subset[0]), Levels(1, subset), Cell(2), Missing(int(rng.integers(4))))
    inputs = (Cell(0), Number(4, float(fill)), Cell(3), *flags)

    def condition():
        feature, missing = int(rng.integers(len(inputs))), bool(rng.integers(2))
        if feature > 2:
            return Condition(feature, str(rng.choice(["<=", ">"])), 0.0, missing)
        value = float(19000 + 5 * number if feature == 2 else number)
        return Condition(feature, str(rng.choice(["<", "<=", ">", ">="])), value, missing)

    def label():
        return int(rng.integers(n_classes))

    def fork(right):
        test = condition()
        return Fork(test.feature, test.value, right, missing_right=test.missing)

    def points():
        return tuple(rng.integers(-3, 4, 1 if n_classes == 2 else n_classes).tolist())

    steps = Steps(int(rng.integers(2)), -0.3, 0.1, 6, int(rng.integers(7)))
    tests = [(condition(),), (condition(), condition()), (steps, condition())]
    tests.append((Steps(2, 18999.0, 0.5, 4), steps))
    hypotheses = (
        Scorecard(tuple(Line(each, points()) for each in tests), points(), label() % 2),
        RuleList(tuple(Clause(each, label()) for each in tests[:2]), label()),
        Tree((fork(4), fork(3), Leaf(0), Leaf(1), fork(6), Leaf(label()), Leaf(label()))),
    )
    return Rule(Features(inputs), hypotheses[rng.integers(3)])


@pytest.mark.filterwarnings("ignore::provefit.DataWarning")
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_rule_written_out_predicts_the_same(n_classes):
    rng = np.random.default_rng(n_classes)
    cells = (
        rng.integers(-4, 5, 200) / 10,
        rng.choice(LEVELS, 200),
        pd.array(rng.random(200) < 0.5, "boolean"),
        pd.to_datetime(19000 + rng.integers(-4, 5, 200) / 2, unit="D"),
        rng.integers(-4, 5, 200) / 10,
    )
    X = pd.DataFrame(dict(zip(NAMES, cells, strict=True))).mask(rng.random((200, 5)) < 0.15)
    y = rng.integers(n_classes, size=200)
    blank = provefit.draft(written("[rules]\nlines = []\nelse = 0"), X, y)
    for _ in range(40):
        draft = replace(blank, rule=random_rule(rng, n_classes), layout=Layout())
        draft.save("out.toml")
        again = provefit.draft("out.toml", X, y)
        assert (again.predict(X) == draft.predict(X)).all(), Path("out.toml").read_text()
