"""A draft in words and as plain data. It says "about" and "expect", and never "at most"."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from provefit._report import wording
from provefit._report.layout import Block, Sentences, as_text
from provefit._report.rule_text import describe_rule, model_title, rule_blocks

if TYPE_CHECKING:
    from provefit._workflows.drafts import Draft, Estimate


_MOST_RULE_LINES = 60
_FORECASTS = ("bound", "class_bounds", "decided_share")


def describe_draft(draft: Draft, whole: bool = True) -> str:
    blocks: list[Block] = rule_blocks(draft)
    if not whole and as_text(blocks).count("\n") > _MOST_RULE_LINES:
        blocks = ["This rule is too long for one screen; --terms 10 asks for a card."]
    title = f"{model_title(draft)} ({wording.count(draft.terms, 'term')})"
    lines = [f"This is a draft, and nothing is certified: {title}."]
    if draft.estimate is not None:
        lines += [*_estimated(draft, draft.estimate), *_expected(draft, draft.estimate)]
    if (card := draft.card_estimate) is not None:
        lines.append(f"With a card (--terms 10), expect {_figures(draft, card)}.")
    if draft.rule.constant and draft.origin.made == "drafted" and draft.costs is None:
        lines.append("If a class is rare, --class-weight balanced makes its errors count.")
    return as_text([*blocks, Sentences(lines)])


def draft_as_data(draft: Draft) -> dict[str, Any]:
    found = draft.estimate
    assert found is not None
    return {
        "certified": False,
        "family": draft.family,
        "size": draft.rule.size,
        "terms": draft.terms,
        "card": draft.rule.is_card,
        "rule": describe_rule(draft),
        "classes": draft.schema.classes,
        "estimated_error": found.error,
        "estimated_auc": found.auc,
        **{key: getattr(found, key) for key in ("errors", "rows", "folds", "locked", "delta")},
        **{f"expected_{key}": getattr(found, key) for key in _FORECASTS},
        "warnings": draft.warnings,
    }


def _estimated(draft: Draft, found: Estimate) -> Iterator[str]:
    total, classes = sum(found.rows), draft.schema.classes
    counted = wording.count(total, "group" if draft.grouped else "row")
    if found.folds:
        noise = math.sqrt(found.error * (1 - found.error) / total)
        yield (
            f"Cross-validated error: about {found.error:.1%}, give or take {100 * noise:.1f} "
            f"points, on {counted}."
        )
    else:
        yield (
            f"Error on these {counted}: {found.error:.1%}. That flatters a rule that was made "
            "from them."
        )
    if len(classes) == 2:
        positive = draft.goal.positive
        found_share, cleared = (
            wording.observed(found.rows[k] - found.errors[k], found.rows[k])
            for k in (positive, 1 - positive)
        )
        label = wording.named(classes[positive])
        yield f"Sensitivity for {label} was {found_share}, and specificity {cleared}."
    if found.auc is not None:
        yield f"The AUC was about {found.auc:.2f}."
    commonest = found.rows.index(max(found.rows))
    baseline = wording.observed(total - found.rows[commonest], total)
    yield f"Always saying {wording.named(classes[commonest])} errs on {baseline}."


def _figures(draft: Draft, found: Estimate) -> str:
    goal, bounds = draft.goal, found.class_bounds
    figures = f"an error bound near {found.bound:.1%}"
    if len(bounds) == 2 and (goal.recall or draft.costs):
        figures = (
            f"a certified sensitivity near {1 - bounds[goal.positive]:.1%} and specificity near "
            f"{1 - bounds[1 - goal.positive]:.1%}"
        )
    if found.decided_share is not None:
        figures += f", and {found.decided_share:.0%} of rows certified as decided at your target"
    return figures


def _expected(draft: Draft, found: Estimate) -> Iterator[str]:
    locked = wording.count(found.locked, f"locked {'group' if draft.grouped else 'row'}")
    yield f"From {locked}, expect {_figures(draft, found)}."
    if draft.goal.recall:
        yield "The locked rows will set the threshold, so it may move from the one shown."
