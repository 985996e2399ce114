"""The report as a Word file: the page's content, in the order of a paper."""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_lowercase
from typing import TYPE_CHECKING

from provefit._report import cohorts, goal, guarantee_text, methods, rule_text, score_text, wording
from provefit._report.cohorts import Cohort
from provefit._report.figures import as_png
from provefit._report.findings import Findings
from provefit._report.layout import Block, Bullets, Grid, Note
from provefit._report.report import Report
from provefit._report.word_layout import WordFile
from provefit._store.model import Model

if TYPE_CHECKING:
    from provefit._verify import Verdict


def render_word(report: Report, groups: Sequence[Cohort] = ()) -> bytes:
    """Table 1 has a part for each of `groups`."""
    model, verdict, found = report.model, report.verdict, report.found
    if found is None:
        file = WordFile("This model's guarantee did not pass verification")
        file.paragraph("The model file fails the checks against these data. Rely on none of it.")
    else:
        file = WordFile(f"Predicting {wording.target(model.schema) or 'the label'}")
        groups = () if model.schema.precomputed else groups
        _summary(file, found, verdict, [*found.cautions, *report.setbacks])
        file.heading("Methods")
        file.paragraph(methods.methods(model))
        _participants(file, model, groups)
        _performance(file, found)
        sections: dict[str, Sequence[Block]] = {
            "Subgroups": found.subgroups,
            "Validations": report.validations,
            "What the guarantee assumes": [Bullets(wording.sentences(verdict.assumptions))],
            "TRIPOD+AI items": [methods.tripod_grid(model, len(groups)), methods.LEFT_TO_AUTHORS],
        }
        for title, blocks in sections.items():
            if blocks:
                file.heading(title)
                file.add(blocks)
    file.heading("Verification")
    file.paragraph(
        f"A second program checked the model against the data. {report.standing.sentence}"
    )
    checks = [
        ("passed" if passed else "not passed", wording.bare(name), wording.bare(detail))
        for name, passed, detail in verdict.checks
    ]
    file.add([Grid(["result", "check", "detail"], checks, left=3)])
    if report.unchecked:
        file.add(["It did not check:", Bullets(wording.sentences(report.unchecked))])
    file.paragraph(f"To check it yourself: {wording.bare(report.command)}")
    return file.content()


def _summary(file: WordFile, found: Findings, verdict: Verdict, cautions: list[str]) -> None:
    model, claim = found.model, goal.headline(found.model)
    claim = f"Claimed, but in doubt: {claim}." if verdict.warnings else wording.sentence(claim)
    file.paragraph(claim).runs[0].bold = True
    file.paragraph(
        " ".join(dict.fromkeys([*verdict.remarks, *guarantee_text.beside_headline(model)]))
    )
    file.heading("The model")
    file.add(
        rule_text.card_blocks(model) or rule_text.with_bands(model, rule_text.rule_blocks(model))
    )
    for title, items in (
        ("Signs that the guarantee is void", verdict.warnings),
        ("Before you rely on it", cautions),
    ):
        if items:
            file.heading(title)
            file.add([Bullets(wording.sentences(items))])


def _participants(file: WordFile, model: Model, groups: Sequence[Cohort]) -> None:
    if not groups:
        return
    file.heading("Participants")
    for k, cohort in enumerate(groups):
        part = ascii_lowercase[k % len(ascii_lowercase)] if len(groups) > 1 else ""
        size = wording.count(len(cohort.labels), "row")
        file.caption(f"Table 1{part}. {wording.bare(cohort.name)} ({size}), by outcome.")
        file.add([cohorts.cohort_grid(model, cohort)])
    censored = " Rows censored before the horizon stand with those free of the event."
    file.add([Note(cohorts.NOTE + (censored if model.certificate.horizon else ""))])


def _performance(file: WordFile, found: Findings) -> None:
    model, certificate = found.model, found.model.certificate
    file.heading("Performance")
    said = []
    if certificate.referral:
        said.append("In these tables the model is made to decide every row.")
    if certificate.horizon:
        said.append("They count the rows whose outcome is known, and so lean toward early events.")
    if len(model.schema.classes) == 2:
        said.append(f"The positive class is {wording.named(goal.positive_label(model))}.")
    file.add([" ".join(said)] if said else [])
    file.caption(f"Table 2. Predictions for the {guarantee_text.scored_rows(certificate)}.")
    file.add([found.confusion.table()])
    file.caption("Table 3. Performance, with its ranges.")
    note = "Only the last column is certified. The intervals are estimates (Clopper\u2013Pearson)."
    file.add([found.confusion.rates(), Note(note), *found.at_prevalence])
    file.add(score_text.score_blocks(certificate, model))
    for number, (title, chart, caption) in enumerate(found.charts, 1):
        file.picture(as_png(chart), f"Figure {number}. {title}. {caption}")
