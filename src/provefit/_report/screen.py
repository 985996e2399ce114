"""The one screen that a fit prints, and the whole account that `show` and `describe` give."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from provefit._certify.assumptions import declarations
from provefit._report import (
    frontier_text,
    goal,
    guarantee_text,
    score_text,
    statement_text,
    wording,
)
from provefit._report.families import view_of
from provefit._report.layout import Block, Bullets, Lines, Note, Sentences, as_text
from provefit._report.rule_text import DIGITS, card_blocks, rule_blocks, with_bands
from provefit._report.validation_text import contradictions, validation_blocks
from provefit._report.wording import count
from provefit._store.model import Model
from provefit._tables import printable

_TOO_LONG = "This model is too long for one screen; provefit show prints it."


def screen(model: Model, said: Collection[str] = ()) -> str:
    """`said` are the notices that the user has seen already."""
    above = card_blocks(model) or [_TOO_LONG]
    return as_text([*above, *_claims(model, said, advice=True)])


def guarantee_blocks(model: Model) -> list[Block]:
    """The screen below the card, for a reader who will not fit again."""
    return _claims(model, (), advice=False)


def summary(model: Model, *, digits: int | None = DIGITS) -> str:
    beside = [*contradictions(model), guarantee_text.unlabelled_sentence(model.certificate)]
    blocks: list[Block] = [Lines([_headline(model), *filter(None, beside)])]
    if warnings := _warnings(model, advice=True):
        blocks.append(Sentences(warnings))
    for heading, section in summary_sections(model, digits).items():
        blocks += [Lines([heading, "-" * len(heading)]), *section]
    return as_text(blocks)


def summary_sections(model: Model, digits: int | None = DIGITS) -> dict[str, Sequence[Block]]:
    certificate, notices = model.certificate, guarantee_text.other_notices(model)
    sections: dict[str, Sequence[Block]] = {
        "Rule": with_bands(model, rule_blocks(model, digits)),
        "Guarantee": [
            guarantee_text.meaning(certificate),
            guarantee_text.holding_together(certificate),
            guarantee_text.baseline(certificate),
            *guarantee_text.class_blocks(certificate, goal.positive_label(model)),
            " ".join([guarantee_text.row_use(certificate), *guarantee_text.origin(model)]),
        ],
        "Ranking and risks": [*score_text.score_blocks(certificate, model)],
        "Subgroups": [*statement_text.subgroup_blocks(model)],
        "Validations": [*validation_blocks(model)],
        "Other models": [
            *frontier_text.alternative(model),
            *statement_text.floor_blocks(model, whole=True),
            *frontier_text.search_blocks(model),
        ],
        "Notices": [Bullets(wording.sentences(notices))] if notices else [],
        "Assumptions": [Bullets(wording.sentences(certificate.assumptions)), *schema_blocks(model)],
    }
    return {heading: blocks for heading, blocks in sections.items() if blocks}


def _claims(model: Model, said: Collection[str], advice: bool) -> list[Block]:
    claims = [_headline(model), *contradictions(model), *guarantee_text.beside_headline(model)]
    certificate, searched = model.certificate, model.search.on in ("all", "rest")
    if not model.rule.constant:
        claims += (
            score_text.benefit_sentence(certificate)
            if goal.ranks(model)
            else score_text.auc_sentence(certificate)
        )
    claims += score_text.comparison_sentences(certificate)
    claims += [
        *score_text.calibration_sentences(certificate),
        *score_text.horizon_sentence(certificate),
    ]
    claims += frontier_text.alternative(model) if advice and not model.rule.is_card else []
    if searched:
        claims += statement_text.floor_sentences(model)
    if searched and frontier_text.proved(model) and not model.rule.constant:
        claims.append(frontier_text.search_claim(model))
    blocks: list[Block] = [Lines(claims)]
    blocks += guarantee_text.prevalence_blocks(model.certificate, goal.positive_label(model))
    blocks += statement_text.subgroup_blocks(model)
    blocks.append(Note(guarantee_text.holding_together(model.certificate)))
    notices = [text for text in guarantee_text.other_notices(model) if text not in said]
    remarks = _warnings(model, advice) + [f"Note: {text}" for text in wording.sentences(notices)]
    return [*blocks, Sentences(remarks)] if remarks else blocks


def _headline(model: Model) -> str:
    doubt = " (in doubt: see the warning)" if model.warnings else ""
    return f"{wording.capital(view_of(model).measured())}: {goal.headline(model)}{doubt}."


def _warnings(model: Model, advice: bool) -> list[str]:
    found = [*model.warnings, *guarantee_text.cautions(model, advice)]
    found += declarations(model.certificate)
    return [f"Warning: {text}" for text in wording.sentences(found)]


def schema_blocks(model: Model) -> Iterator[Block]:
    schema = model.schema
    classes = wording.joined([wording.named(label) for label in schema.classes])
    if schema.precomputed:
        yield f"The data are a matrix against the training rows, and the classes are {classes}."
        return
    kinds = Counter(column.kind for column in schema.columns)
    yield f"The data have the classes {classes}, and {count(len(schema.columns), 'column')}:"
    items = []
    for kind, number in kinds.items():
        names = [printable(column.name) for column in schema.columns if column.kind == kind]
        noun = count(number, kind, "categories" if kind == "category" else None)
        items.append(f"{noun}: {wording.joined(names)}")
    left_out = [printable(f"{name} ({reason})") for name, reason in schema.left_out.items()]
    yield Bullets([*items, f"left out: {wording.joined(left_out)}"] if left_out else items)
