"""Hyperplanes from pairs of rows."""

from dataclasses import dataclass, field
from functools import partial

from provefit._base.budget import Budget
from provefit._certify.classes import PairClass
from provefit._fit.families.family import Entry, Finding, Need, Searcher, Setting, counted
from provefit._fit.families.geometry import KernelChoice
from provefit._rules.features import Features, moderate
from provefit._rules.geometry.kernels import Kernel
from provefit._rules.pairs import Plane, Planes
from provefit._rules.rule import Rule
from provefit._rules.steps import as_vector
from provefit._search.hyperplanes import search_pairs
from provefit._tables.sample import Rows


@dataclass(frozen=True)
class PairFamily:
    kernel: KernelChoice = field(default_factory=KernelChoice)
    scale: bool = True

    @property
    def need(self) -> Need:
        return Need.FEW if self.scale or self.kernel.learned else Need.NONE

    @property
    def given(self) -> tuple[str, ...]:
        return () if self.kernel.kernel == "linear" else ("kernel",)

    def prepare(self, setting: Setting, budget: Budget) -> Searcher:
        features = setting.scaled(self.scale)
        kernel = self.kernel.resolve(features, setting.width, setting.design)
        return Searcher(PairClass(), partial(_search, features, kernel))


def _search(features: Features, kernel: Kernel, rows: Rows, budget: Budget) -> list[Finding]:
    rows = rows.costly()
    encoded = features.encode(rows.table)
    X = moderate(features.transform(encoded))
    findings = []
    for size, found in enumerate(search_pairs(kernel, X, rows.labels, rows.costs, budget)):
        planes = []
        for head, tail, border, threshold, label in found.solution.planes:
            ends = as_vector(encoded[head]), as_vector(encoded[tail])
            first, second, third = rows.positions[[head, tail, border]].tolist()
            planes.append(Plane(*ends, float(threshold), int(label), (first, second, third)))
        rule = Rule(features, Planes(kernel, tuple(planes), int(found.solution.default)))
        among = f"rules of at most {counted(size, 'hyperplane')} along a pair of rows"
        findings.append(Finding(rule, found.errors, found.lower_bound, among))
    return findings


ENTRY = Entry(lambda limits: PairFamily(scale=limits.design_rows))
