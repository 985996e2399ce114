"""The checks, in order. Each returns what it found, or raises `Refuted`."""

import json
import re
from collections.abc import Callable
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from provefit._tables import digest
from provefit._verify import old
from provefit._verify.case import Case
from provefit._verify.claims import Refuted, demand, demand_close, demand_equal
from provefit._verify.means import check_mean
from provefit._verify.statements import (
    ESTIMATES,
    check_statements,
    class_levels,
    unchecked_statements,
)
from provefit._verify.tails import check_bound, check_theorem3, log, mp
from provefit._verify.validations import other_certificates
from provefit._verify.verdict import Check, Verdict

_MADE_UP_NAME = re.compile(r"(x|column_)[0-9]+|k\(x, x\)|position")


def check(case: Case) -> Verdict:
    checks, skipped = [], []
    # A validation tells of no search and no frontier.
    stages = _STAGES[:-2] if "validation" in case.document else _STAGES
    for done, stage in enumerate(stages, 1):
        checks.append(_run(stage, case))
        if stage.needed_later and not checks[-1].passed:
            names = ", ".join(later.name for later in stages[done:])
            skipped = [f"These checks build on the one that failed, and were not made: {names}."]
            break
    certificate = case.certificate
    conditional = bool(certificate["n_design_rows"])
    fitted = (*([_DESIGN] if conditional else []), _SEARCH, _SAMPLING, _ONLY_TRY)
    unchecked = (
        *skipped,
        *((_SAMPLING, _FRESH) if case.fresh else fitted),
        *_matrix_order(case, checks),
        *unchecked_statements(case),
        *other_certificates(case.whole, case.document),
    )
    bound, delta = float(certificate["bound"]), float(certificate["delta"])
    return Verdict(
        tuple(checks),
        unchecked,
        bound,
        delta,
        conditional,
        warnings=_warnings(case),
        grouped=certificate["groups"] is not None,
        fresh=case.fresh,
    )


def _matrix_order(case: Case, checks: list[Check]) -> list[str]:
    if case.document["schema"]["precomputed"] and checks[-1].name == "decoding":
        return ["That this matrix has its rows in the order of the fit, which its rule needs."]
    return []


def _warnings(case: Case) -> tuple[str, ...]:
    is_sorted = np.count_nonzero(np.diff(case.labels)) < len(case.classes)
    weak = old.goes_by_position(case.document) and case.certificate["n_design_rows"] and is_sorted
    return (old.SORTED,) if weak else ()


class _Stage(NamedTuple):
    name: str
    run: Callable[[Case], str]
    needed_later: bool = False


def _run(stage: _Stage, case: Case) -> Check:
    try:
        with np.errstate(all="ignore"):  # a false file may overflow; the results are checked
            return Check(stage.name, True, stage.run(case))
    except Refuted as reason:
        return Check(stage.name, False, str(reason))
    except KeyError as key:  # reading a model fills in defaults, but the format has none
        return Check(stage.name, False, f"the file lacks the key {key}")


def _seal(case: Case) -> str:
    content = {key: value for key, value in case.sealed.items() if key != "seal"}
    try:
        text = json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False)
    except ValueError:
        raise Refuted("the file holds a number that is not finite") from None
    if not old.seals_numbers_as_written(case.sealed):
        as_floats = json.loads(text, parse_int=_plain_float, parse_float=_plain_float)
        text = json.dumps(as_floats, sort_keys=True, separators=(",", ":"))
    intact = sha256(text.encode()).hexdigest() == case.sealed["seal"]
    demand(intact, "the file was changed after it was sealed")
    return "the file matches its seal"


def _plain_float(text: str) -> float:
    return float(text) or 0.0


def _data(case: Case) -> str:
    table, certificate, schema = case.table, case.certificate, case.document["schema"]
    n_groups = None if case.groups is None else len(np.unique(case.groups))
    demand_equal("the number of rows", certificate["rows"], len(table))
    demand(
        certificate["groups"] is None or n_groups, "the model needs the groups it was fitted with"
    )
    demand_equal("the number of groups", certificate["groups"], n_groups)
    kinds = [column.kind for column in table.columns]
    demand(kinds == [column["kind"] for column in schema["columns"]], "the columns differ")
    # Names that match no column would let a rule read one column and show another.
    made_up = all(_MADE_UP_NAME.fullmatch(column["name"]) for column in schema["columns"])
    demand(schema["named"] or made_up, "the columns are matched by position, yet have names")
    demand(np.isin(case.labels, range(len(case.classes))).all(), "a label is not a declared class")
    if schema["precomputed"] and not case.fresh:
        square = len(kinds) == len(table) + 2 and (table.values[:, -1] == range(len(table))).all()
        demand(square, "the data are not a matrix of the training rows against themselves")
    differs = "these are not the data that the certificate is about: their digest differs"
    if old.goes_by_position(case.document):
        same = certificate["digest"] == digest(table, case.labels, case.groups)
        demand(same, f"{differs} (a fit of release 0.1 needs its rows in their first order)")
    else:
        demand(certificate["digest"] == case.content.digest, differs)
    if name := case.document.get("validation"):
        return f"{len(table)} rows match the digest of the validation {name!r}"
    return f"{len(table)} rows match the digest"


def _draw(case: Case) -> str:
    route, n_design = case.option["route"], int(case.roles.design.sum())
    demand_equal("the route", case.certificate["route"], route)
    if "validation" not in case.document:
        old.check_listed_rows(case.sealed, case.ranking, case.roles)
    learns = route in ("rest", "design")
    demand(learns or not n_design, f"the route {route!r} has no design rows")
    demand(not learns or n_design, f"the route {route!r} needs design rows, but has none")
    if not n_design:
        return "there are no design rows"
    return f"seed {case.certificate['seed']} draws the {n_design} design rows"


def _class(case: Case) -> str:
    rule, declared = case.rule, case.option["searched"]
    read = [item["column"] if item["type"] == "number" else None for item in rule.space.inputs]
    # A precomputed column stands for a training row, so only a paid-for anchor may point to one.
    demand(
        rule.precomputed == case.document["schema"]["precomputed"],
        "a precomputed matrix and a precomputed metric or kernel must go together",
    )
    if rule.precomputed:
        untouched = read == list(range(len(case.table.columns))) and not rule.space.steps
        demand(untouched, "a precomputed matrix must be read as it is")
    if case.fresh:
        demand(not case.certificate["floor"], "no class was searched, yet there is a floor")
        return "any rule may be certified on fresh rows"
    if case.designed:
        return "any rule learned on design rows may be proposed"
    demand_equal("the family", rule.hypothesis["type"], declared["type"])
    rule.check_member(declared)
    if not case.roles.design.any():
        rule.check_inputs(declared, case.document["schema"]["columns"])
        rule.check_unlearned(declared)
    return f"the rule is in the declared class ({declared['type']}, size {rule.size})"


def _decoding(case: Case) -> str:
    demand_equal("the number of anchor rows", case.certificate["n_anchor_rows"], len(case.anchors))
    if case.designed:
        return "the rule names no row but design rows"
    if not case.anchors:
        return "the rule needs no anchor rows"
    return f"the rule follows from its anchor rows, {len(case.anchors)} in all"


def _errors(case: Case) -> str:
    certificate = case.certificate
    errors, scored = case.by_class(case.wrong & case.scored), case.by_class(case.scored)
    demand_equal("the number of scored rows", certificate["scored"], sum(scored))
    demand_equal("the number of errors", certificate["errors"], sum(errors))
    for key, found in (("label", case.classes), ("scored", scored), ("errors", errors)):
        stored = [entry[key] for entry in certificate["per_class"]]
        demand_equal(f"{key!r} of each class", stored, found)
    return f"{sum(errors)} errors on {sum(scored)} scored rows"


def _ledger(case: Case) -> str:
    tail = "hypergeometric" if case.ledger.log_growth else "binomial"
    demand_equal("the tail", case.certificate["tail"], tail)
    case.ledger.compare(case.certificate["ledger"], case.n)
    return "every choice made on scored rows is paid for"


def _bounds(case: Case) -> str:
    certificate, ledger = case.certificate, case.ledger
    delta = certificate["delta"]
    demand(0 < delta < 1, f"delta is {delta!r}, which is not between 0 and 1")
    pooled = mp.log(delta) - ledger.log_cost
    demand(bool(case.horizon) == bool(certificate["horizon"]), "the goal has another horizon")
    if case.horizon:
        demand(certificate["risks"] and not certificate["theorem3"], "a horizon needs risk bands")
        return "they follow from the risk bands, and are checked with those"
    statements = [
        (f"the bound of class {entry['label']!r}", entry, *counted)
        for entry, counted in zip(certificate["per_class"], class_levels(case, pooled), strict=True)
    ]
    if certificate["group_error"] is None:
        statements.insert(0, ("the bound", certificate, certificate["errors"], pooled))
    else:
        _whole_groups(case, float(pooled))
    for what, said, errors, level in statements:
        check_bound(what, said["bound"], errors, said["scored"], level, ledger.log_growth)
    figure = certificate["theorem3"]
    if ledger.shatter is None:
        demand(figure is None, "Theorem 3 does not apply to this rule")
    else:
        demand(figure is not None, "the Theorem 3 figure is missing")
        log_count = log(ledger.shatter) + ledger.log_choices
        check_theorem3(figure, int(case.wrong.sum()), case.n, log_count, delta)
    return f"the {certificate['tail']} tail gives the bound, pooled and for each class"


def _whole_groups(case: Case, level: float) -> None:
    applies = case.groups is not None and (case.designed or case.fresh)
    demand(applies, "whole groups are scored for a finished rule only")
    assert case.groups is not None
    tested = ~case.roles.design
    sizes, errors = (np.bincount(case.groups, rows) for rows in (tested, case.mistakes(tested)))
    losses = errors[sizes > 0] / sizes[sizes > 0]
    demand_close("the groups' mean error", case.certificate["group_error"], losses.mean(), 1e-4)
    check_mean("the bound", case.certificate["bound"], losses, 1.0, level, 0.0)


def _search(case: Case) -> str:
    search = case.document["search"]
    demand_equal("the rows searched", search["on"], case.option["route"])
    rows = (case.roles.design if case.designed else case.roles.drawn) & case.known
    errors = case.by_class(case.mistakes(rows) if case.designed else case.wrong)
    demand_equal("the number of rows searched", search["rows"], int(rows.sum()))
    demand_equal("the errors on the rows searched", search["errors"], sum(errors))
    demand(0 <= search["lower_bound"] <= sum(errors), "the lower bound is not from 0 to the errors")
    proved = search["lower_bound"] or (search["weighted"] or {}).get("lower_bound")
    demand(not (case.fresh and proved), "no class was searched, yet there is a lower bound")
    if (weighted := search["weighted"]) is not None:
        costs = weighted["costs"]
        demand(len(costs) == len(errors) and min(costs) >= 0, "each class needs a cost")
        total = sum(cost * count for cost, count in zip(costs, errors, strict=True))
        demand(weighted["total"] == total, "the weighted errors are not those of the rule")
        demand(0 <= weighted["lower_bound"] <= total, "the weighted lower bound is out of range")
    return f"{sum(errors)} errors on the {search['rows']} rows searched"


def _frontier(case: Case) -> str:
    certificate, search = case.certificate, case.document["search"]
    listed = case.document["frontier"][case.document["row"]]
    demand(not case.fresh or len(case.document["frontier"]) == 1, "fresh rows test one rule only")
    expected = {key: certificate[key] for key in ("route", "errors", "scored", "bound")} | {
        "family": case.rule.hypothesis["type"],
        "size": case.rule.size,
        "class_bounds": [entry["bound"] for entry in certificate["per_class"]],
    }
    referral = certificate["referral"]
    expected["decided_share"] = referral and 1 - referral["referred"]["upper"]
    for key, value in expected.items():
        demand_equal(f"{key!r} in the model's row", listed[key], value)
    gap = search["errors"] - search["lower_bound"]
    demand(listed["gap"] == gap, "'gap' in the model's row is not that of the search")
    return "the model's row agrees with the certificate"


_STAGES = (
    _Stage("seal", _seal),
    _Stage("data", _data, needed_later=True),
    _Stage("draw", _draw, needed_later=True),
    _Stage("class", _class, needed_later=True),
    _Stage("decoding", _decoding, needed_later=True),
    _Stage("errors", _errors, needed_later=True),
    _Stage("ledger", _ledger),
    _Stage("bounds", _bounds),
    _Stage("statements", check_statements),
    _Stage("search", _search),
    _Stage("frontier", _frontier),
)

_DESIGN = (
    "That everything said to be learned on design rows, and the number of those rows, came from "
    "design rows alone. A replay checks this."
)
_SEARCH = (
    "That no rule of the class beats the lower bound or the count behind the floor, and the other "
    "rows of the frontier. A replay checks these."
)
SETTLED_BY_REPLAY = (_DESIGN, _SEARCH, ESTIMATES)
_SAMPLING = (
    "That the rows (or groups) are independent draws from the population the model will meet, "
    "and were not filtered, resampled or transformed using other rows."
)
_ONLY_TRY = (
    "That the columns, classes, settings, seed and sharing of delta, and any given subgroups, "
    "centres, radii, box, metric or kernel, were fixed before the rows were seen, and that this "
    "was the only try."
)
_FRESH = "That the rule is older than these rows, and is the only one that was tried on them."
