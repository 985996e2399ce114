"""The one screen that a fit prints, and the whole account that `show` and `describe` give."""

from collections.abc import Collection, Iterator, Sequence

from provefit._modelfile.model import Model
from provefit._report import goal, guarantee_text, search_text, wording
from provefit._report.families import view_of
from provefit._report.frontier_text import alternative
from provefit._report.layout import Block, Bullets, Lines, Sentences, as_text
from provefit._report.rule_text import DIGITS, rule_blocks
from provefit._report.schema_text import schema_blocks

# A rule that is no card is printed only if it leaves room on the screen for its guarantee.
_MOST_RULE_LINES = 24


def screen(model: Model, prevalence: float | None = None, said: Collection[str] = ()) -> str:
    """`said` are the notices that the user has seen already."""
    certificate = model.certificate
    blocks = [*_short_rule(model), Sentences(list(_guarantee(model)))]
    if prevalence is not None:
        positive = goal.positive_label(model)
        blocks += guarantee_text.prevalence_blocks(certificate, positive, prevalence)
    return as_text(
        [*blocks, *_warnings(model, [text for text in model.notices if text not in said])]
    )


def summary(model: Model, *, prevalence: float | None = None, digits: int | None = DIGITS) -> str:
    certificate = model.certificate
    sections: dict[str, Sequence[Block]] = {
        "Rule": rule_blocks(model, digits),
        "Guarantee": [
            guarantee_text.meaning(certificate),
            guarantee_text.baseline(certificate),
            *guarantee_text.class_blocks(certificate, goal.positive_label(model), prevalence),
            guarantee_text.row_use(certificate),
        ],
        "Other models": [*search_text.search_blocks(model), *alternative(model)],
        "Notices": [Bullets(wording.sentences(model.notices))] * bool(model.notices),
        "Assumptions": [Bullets(wording.sentences(certificate.assumptions)), *schema_blocks(model)],
    }
    blocks: list[Block] = [_headline(model), *_warnings(model, notices=())]
    for heading, section in sections.items():
        blocks += [Lines([heading, "-" * len(heading)]), *section] if section else []
    return as_text(blocks)


def _headline(model: Model) -> Lines:
    return Lines([f"{wording.capital(view_of(model).measured())}: {goal.headline(model)}."])


def _short_rule(model: Model) -> list[Block]:
    blocks = rule_blocks(model)
    if model.rule.is_card or as_text(blocks).count("\n") < _MOST_RULE_LINES:
        return blocks
    return ["This model is too long for one screen; provefit show prints it."]


def _guarantee(model: Model) -> Iterator[str]:
    yield from _headline(model).lines
    yield guarantee_text.baseline(model.certificate)
    yield from alternative(model)
    if search_text.proved(model) and model.search.on != "design" and not model.rule.constant:
        yield search_text.search_claim(model)


def _warnings(model: Model, notices: Sequence[str]) -> Iterator[Block]:
    lines = [f"Warning: {text}" for text in guarantee_text.mostly_missed(model)]
    lines += [f"Note: {text}" for text in wording.sentences(notices)]
    if lines:
        yield Sentences(lines)
