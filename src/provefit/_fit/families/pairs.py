"""Hyperplanes from pairs of rows."""

from dataclasses import dataclass, field, replace
from functools import partial

from provefit._base.budget import Budget
from provefit._certify.classes import PairClass
from provefit._fit.families.family import Finding, Need, Searcher, Setting
from provefit._fit.families.geometry import KernelChoice, is_scaled, kernel_choice
from provefit._fit.settings import PairSettings
from provefit._fit.task import FIXED_SIZE_WORK, Task
from provefit._rules.features import Features, moderate
from provefit._rules.geometry.kernels import Kernel
from provefit._rules.regions import Plane, Planes
from provefit._rules.rule import Rule
from provefit._rules.steps import as_vector
from provefit._search.hyperplanes import search_pairs
from provefit._tables.sample import Rows, Sample
from provefit._tables.spelling import counted


@dataclass(frozen=True)
class PairFamily:
    kernel: KernelChoice = field(default_factory=KernelChoice)
    scale: bool = True

    @property
    def need(self) -> Need:
        return Need.FEW if self.scale or self.kernel.learned else Need.NONE

    def prepare(self, setting: Setting, budget: Budget) -> Searcher:
        features = setting.scaled(self.scale)
        kernel = self.kernel.resolve(features, setting.width, setting.design)
        return Searcher(PairClass(), partial(_search, features, kernel))


def enter(task: Task, settings: PairSettings, sample: Sample) -> Task:
    family = PairFamily(kernel_choice(settings), is_scaled(task, settings))
    return replace(task, searched=(family,), work=FIXED_SIZE_WORK, fixed=True)


def searched(task: Task) -> PairFamily:
    return PairFamily(scale=task.may_use_design_rows)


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
