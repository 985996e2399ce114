"""What an export says about its model, in the words and the templates that the report uses."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, select_autoescape

from provefit._base.version import __version__
from provefit._export.expression import ExpMinus, Highest, Program
from provefit._report import goal, guarantee_text, wording
from provefit._report.families import view_of
from provefit._report.layout import Block, Bullets, Sentences, as_text
from provefit._report.page import templates as report_templates
from provefit._report.rule_text import card_blocks, with_bands
from provefit._report.screen import summary_sections
from provefit._report.validation_text import contradictions
from provefit._store.document import as_document
from provefit._store.model import Model

_REFERRAL = "That holds only if every referred row is left to a person, whatever its prediction."


class Account(NamedTuple):
    """`promises` lead, and `warnings` must never be out of their sight."""

    title: str
    promises: list[str]
    warnings: list[str]
    rule: list[Block]
    tables: list[Block]
    small_print: list[Block]
    origin: str


def account_of(model: Model) -> Account:
    certificate, view, summary = model.certificate, view_of(model), summary_sections(model)
    doubt = " (in doubt: see the warning)" if model.warnings else ""
    promises = [wording.sentence(goal.headline(model) + doubt)]
    promises += contradictions(model)
    promises += filter(None, [guarantee_text.unlabelled_sentence(certificate)])
    if certificate.referral:
        promises.append(_REFERRAL)
    shown = model.rule.is_card or model.rule.family == "scorecard"
    tables = [] if shown else with_bands(model, [])
    small_print: list[Block] = [
        *summary["Guarantee"],
        *summary.get("Ranking and risks", ())[:1],
        *summary.get("Subgroups", ()),
        *summary.get("Validations", ()),
        *_listed("Notes:", guarantee_text.other_notices(model)),
        *_listed("The guarantee assumes:", certificate.assumptions),
    ]
    warnings = [*model.warnings, *guarantee_text.cautions(model, advice=False)]
    target = wording.target(model.schema)
    return Account(
        title=wording.capital(view.measured()) + (f" that predicts {target}" if target else ""),
        promises=promises,
        warnings=[f"Warning: {wording.sentence(warning)}" for warning in warnings],
        rule=card_blocks(model) if shown else [],
        tables=tables,
        small_print=small_print,
        origin=f"Exported by provefit {__version__} from the model with the seal "
        f"{as_document(model)['seal']}",
    )


def as_comment(account: Account, usage: Sequence[str]) -> list[str]:
    """The lines that head a file of code."""
    blocks: list[Block] = [
        Sentences([f"{account.title}.", *account.promises, *account.warnings]),
        *account.rule,
        *account.tables,
        "To use it:",
        Bullets(usage),
        *account.small_print,
        account.origin,
    ]
    return as_text(blocks).split("\n")


def gap_usage(program: Program) -> Iterator[str]:
    if program.needed:
        names = wording.joined([wording.bare(field.heading) for field in program.needed])
        yield f"A row gets no decision, and a remark, if it has a gap in {names}."


def lowered_limits(program: Program, digits: int = 28) -> Iterator[str]:
    """Where a target that works in doubles alone can differ from `predict`."""
    kinds = {type(node) for node in program.nodes()}
    if Highest in kinds:
        tiny = ", and a closeness below 1e-217 as 0" if ExpMinus in kinds else ""
        yield f"Unlike in provefit, scores that agree to {digits} digits count as equal{tiny}."


def _listed(heading: str, clauses: Sequence[str]) -> list[Block]:
    return [heading, Bullets(wording.sentences(clauses))] if clauses else []


def render(template: str, **context: Any) -> str:
    return _templates().get_template(template).render(context)


@cache
def _templates() -> Environment:
    environment = report_templates().overlay(
        loader=PackageLoader("provefit._export"),
        autoescape=select_autoescape(["html"]),
        keep_trailing_newline=True,
    )
    environment.filters = environment.filters | {"repr": repr}
    blocks = report_templates().get_template("blocks.html").module
    environment.globals = {**environment.globals, "blocks": blocks}
    return environment
