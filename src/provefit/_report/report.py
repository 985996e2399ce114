"""What a report says, for the page and the Word file alike."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from provefit._report.findings import CertifiedRows, Findings
from provefit._report.validation_text import (
    overall_standing,
    setbacks,
    unchecked,
    validation_blocks,
)
from provefit._store.model import Model
from provefit._store.private import published

if TYPE_CHECKING:
    from provefit._verify import Verdict


class Report:
    """On a model and the rows of its certificate, which were read with `flags`.

    `others` are the verdicts on its validations, by their certificates' digests. If the verdict
    is a failure these may be other rows, so nothing is `found` from them.
    """

    def __init__(
        self,
        model: Model,
        rows: CertifiedRows,
        verdict: Verdict,
        *,
        model_name: str,
        data_name: str,
        flags: Sequence[str] = (),
        others: Mapping[str | None, Verdict] | None = None,
    ) -> None:
        self.model = model = published(model)
        self.verdict, self.model_name, self.data_name = verdict, model_name, data_name
        verdicts = {**(others or {}), model.certificate.digest: verdict}
        self.standing = overall_standing(model, verdict, rows.first)
        self.unchecked = unchecked(model, verdict, verdicts)
        self.found = None if verdict.outcome == "fails" else Findings(model, rows)
        self.validations = list(validation_blocks(model, verdicts))
        self.setbacks = list(setbacks(model, verdicts))
        words = ["provefit", "verify", _argument(model_name), _argument(data_name), *flags]
        self.command = shlex.join([*words, "--replay"] if verdict.replayed else words)


def _argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") and path != "-" else path
