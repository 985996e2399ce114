"""A draft's file: what to expect of it, and its earlier states."""

import hashlib
from functools import cached_property
from pathlib import Path

from msgspec import structs

from provefit._app.study import Study
from provefit._base.errors import InputError
from provefit._certify.certificate import Certificate
from provefit._certify.layout import Layout
from provefit._report import wording
from provefit._report.bands import band_blocks
from provefit._report.layout import Grid
from provefit._rules.rule import Rule
from provefit._store.outputs import stamped
from provefit._store.written.reading import read_written
from provefit._store.written.writing import rule_as_toml
from provefit._tables import Sample
from provefit._workflows.certify import read_source
from provefit._workflows.drafting import Rehearsal, Shuffled
from provefit._workflows.drafts import Draft, Estimate, with_split_classes
from provefit._workflows.split import DESIGN
from provefit._workflows.written import draft_of, read_for

_DELTA = 0.05


class Card:
    """A rule file, tried on the rows that are not locked."""

    def __init__(self, study: Study, name: str) -> None:
        if name not in study.drafts or (split := study.split) is None:
            raise InputError(f"the study has no draft called {name}")
        self.study, self.name, self._split = study, name, split
        self.title = wording.capital(Path(name).stem.replace("-", " "))
        self.text = study.path(name).read_bytes()
        self.version = hashlib.sha256(self.text).hexdigest()[:16]
        self._written = read_written(study.path(name))
        if self._written.made_from:
            study.path(self._written.made_from)

    @cached_property
    def _sample(self) -> Sample:
        design, flags = self.study.path(DESIGN), self._split.flags_with({})
        return with_split_classes(read_for(self._written, design, flags, alone=False), design)

    @cached_property
    def draft(self) -> Draft:
        return self._draft(refit=False)

    def _draft(self, refit: bool) -> Draft:
        locked = self._split.locked
        return draft_of(
            self._written, self._sample, met=True, locked=locked, delta=_DELTA, refit=refit
        )

    @cached_property
    def learned(self) -> Draft | None:
        """The draft as it was learned and cross-validated, unless the rule was edited since."""
        if not self.study.has(twin := str(Path(self.name).with_suffix(".json"))):
            return None
        draft = read_source(self.study.path(twin))
        if not isinstance(draft, Draft):
            return None
        return draft if self.text == stamped(_toml(draft, draft.rule, draft.layout)) else None

    @property
    def source(self) -> str:
        """The file to certify."""
        return f"./{Path(self.name).with_suffix('.json') if self.learned else self.name}"

    @property
    def figures(self) -> dict[str, str]:
        """Counted on the rows that it was made from, so that any two drafts compare alike."""
        assert self.draft.estimate is not None
        figures, auc = _figures(self.draft, self.draft.estimate), self._rehearsed[1].auc
        return figures if auc is None else figures | {"AUC limit to expect": f"{auc.lower:.3f}"}

    @property
    def held_out(self) -> dict[str, str]:
        learned = self.learned
        return _figures(learned, learned.estimate) if learned and learned.estimate else {}

    @cached_property
    def _rehearsed(self) -> tuple[Rule, Certificate]:
        """With every statement, since the risks are one."""
        draft, rows = self.draft, Shuffled.of(self._sample, 0).spokesmen
        rehearsal = Rehearsal(draft.goal, _DELTA, self._split.locked)
        certified = rehearsal.certify(draft.rule, draft.layout, rows)
        return certified.rule, certified.completed()

    @property
    def risks(self) -> list[Grid]:
        rule, certificate = self._rehearsed
        blocks = band_blocks(certificate, structs.replace(self.draft, rule=rule))
        grids = (block for block in blocks if isinstance(block, Grid))
        # No row has been tested yet.
        return [g._replace(rows=[r for r in g.rows if r[0] != "rows tested"]) for g in grids]

    def change(self, rule: Rule, refit: bool) -> None:
        """Without bands and without a checksum: those follow anew, and no command replaces it."""
        self._history.mkdir(parents=True, exist_ok=True)
        # The edit is tried in a file of its own, so that one which fails changes nothing.
        trial = f".{self.name}.trial"
        try:
            self.study.write(trial, _toml(self.draft, rule, Layout()))
            self._written = read_written(self.study.path(trial))
            draft = self._draft(refit)
        finally:
            self.study.path(trial).unlink(missing_ok=True)
        self.study.write(str(self._history / f"{len(self.earlier):06}"), self.text)
        self.study.write(self.name, _toml(draft, draft.rule, Layout()))

    def undo(self) -> None:
        if earlier := self.earlier:
            self.study.write(self.name, self.study.path(earlier[-1]).read_bytes())
            earlier[-1].unlink()

    @property
    def earlier(self) -> list[Path]:
        return sorted(self._history.glob("[0-9]*"))

    @property
    def _history(self) -> Path:
        return self.study.path(f".undo/{self.name}")


def _toml(draft: Draft, rule: Rule, layout: Layout) -> bytes:
    text = rule_as_toml(rule, draft.schema, draft.goal, layout, draft.costs, draft.grouped, DESIGN)
    return text.encode()


def _figures(draft: Draft, found: Estimate) -> dict[str, str]:
    figures = {} if found.auc is None else {"AUC": f"{found.auc:.3f}"}
    figures["Error"] = f"{found.error:.1%}"
    if len(found.rows) == 2:
        positive = draft.goal.positive
        for name, k in (("Sensitivity", positive), ("Specificity", 1 - positive)):
            figures[name] = wording.observed(found.rows[k] - found.errors[k], found.rows[k])
    return figures | {"Error limit to expect": f"{found.bound:.1%}"}
