"""A paper's methods, from what the model's file records, and the TRIPOD+AI items answered."""

from collections.abc import Iterator

from provefit._base.version import __version__
from provefit._report import goal, guarantee_text, wording
from provefit._report.families import view_of
from provefit._report.layout import Grid
from provefit._store.model import Model

LEFT_TO_AUTHORS = (
    "The other items need what only the authors know: the background and aims, the source, dates "
    "and setting of the data, who was eligible, how the outcome and the predictors were measured, "
    "why the study has this size, ethics, funding, registration, the involvement of patients, and "
    "the discussion. The numbers are those of Collins et al., BMJ 2024;385:e078378."
)


def methods(model: Model) -> str:
    return " ".join([*_development(model), *_evaluation(model)])


def _development(model: Model) -> Iterator[str]:
    schema, certificate = model.schema, model.certificate
    classes = wording.joined([wording.named(label) for label in schema.classes], 12, "or")
    yield f"The outcome was {wording.target(schema) or 'the label'} ({classes})."
    if model.origin is None or model.origin.made != "outside":
        used = () if model.rule.constant else model.rule.used_columns(len(schema.columns))
        yield (
            f"The model is {view_of(model).title()}, which reads {len(used):,} of "
            f"{wording.count(len(schema.columns), 'candidate predictor')}."
        )
    yield from guarantee_text.origin(model)
    yield f"The goal was: {goal.aim(model)}."
    if (weighted := model.search.weighted) is not None:
        pairs = zip(schema.classes, weighted.costs, strict=True)
        costs = [f"{cost:,} for {wording.named(label)}" for label, cost in pairs]
        yield f"An error counted {wording.joined(costs)}."
    if certificate.threshold is not None:
        yield "The cut-off was set on the scored rows for that goal; the limits allow for it."
    yield "The program left out no row for a missing predictor."
    if certificate.unlabelled:
        yield "Rows without an outcome were left out."


def _evaluation(model: Model) -> Iterator[str]:
    certificate = model.certificate
    yield guarantee_text.row_use(certificate)
    if certificate.groups:
        yield "Rows of one group were kept together, and each group counted once."
    if certificate.independent:
        yield "The authors declared that rows which look alike are separate cases."
    level = wording.confidence(certificate.delta)
    if certificate.horizon is not None:
        time = wording.number(certificate.horizon.time)
        yield f"Risks are by a follow-up of {time}; their {level} limits allow for censoring."
    elif certificate.group_error is not None:
        yield f"The true error has a one-sided {level} limit, from the mean error of the groups."
    else:
        yield f"The true error has a one-sided {level} limit, from the {certificate.tail} tail."
    assessed = {
        "discrimination by the AUC": certificate.auc,
        "the observed risk in each band of the score": certificate.risks,
        "net benefit by a decision curve": certificate.benefit,
        "the gain over the score in use": certificate.comparison,
        "the error in subgroups": certificate.subgroups,
    }
    if names := [name for name, statement in assessed.items() if statement]:
        yield f"We also assessed {wording.joined(names)}, each at its own {level} confidence."
    if certificate.prevalence is not None:
        yield f"Risks are stated for a prevalence of {wording.given(certificate.prevalence)}."
    if model.validations:
        others = wording.joined([wording.named(each.name) for each in model.validations])
        yield f"The same model, unchanged, was also evaluated on {others}."
    made = model.run.versions.get("provefit", __version__)
    yield f"The analysis used provefit {made}, with seed {certificate.seed}."


def tripod_grid(model: Model, n_cohorts: int) -> Grid:
    """Only the items on which this report says something."""
    certificate = model.certificate
    items = [
        ("9a", "Predictors on offer", "Methods", True),
        ("11", "Missing data", "Methods; Participants", n_cohorts),
        ("12a", "How the data were used and divided", "Methods", True),
        ("12b", "How predictors were handled", "The model", True),
        ("12c", "Type of model, and how it was built", "Methods", True),
        ("12e", "Measures of performance", "Methods; Performance", True),
        ("12g", "How predictions are calculated", "The model", True),
        ("13", "Class imbalance", "Methods", model.search.weighted),
        ("15", "Model output and thresholds", "The model", True),
        ("20b", "Characteristics of the participants", "Participants", n_cohorts),
        ("20c", "Comparison of the cohorts", "Participants", n_cohorts > 1),
        ("21", "Numbers of participants and events", "Participants; Performance", True),
        ("22", "The full model", "The model", True),
        ("23a", "Performance, with intervals", "Performance", True),
        ("23a", "Performance in subgroups", "Subgroups", certificate.subgroups),
        ("23b", "Performance across sources", "Validations", model.validations),
    ]
    rows = [item[:3] for item in items if item[3]]
    return Grid(["item", "topic", "section"], rows, left=3)
