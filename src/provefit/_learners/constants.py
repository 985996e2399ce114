"""The rule that gives every row one label."""

import numpy as np

from provefit._learners.sample import DesignSample
from provefit._learners.settings import LearnerSettings
from provefit._rules.geometry.metrics import Euclidean
from provefit._rules.linear import Linear
from provefit._rules.rule import Rule
from provefit._rules.rule_list import RuleList
from provefit._rules.scorecard import Scorecard
from provefit._rules.spheres import Spheres
from provefit._rules.steps import as_matrix, as_vector
from provefit._rules.trees import Leaf, Tree


def constant_rule(sample: DesignSample, settings: LearnerSettings) -> Rule:
    """The weightiest class, as the empty model of the plainest family allowed."""
    shares = sample.shares if settings.min_sensitivity is None else np.bincount(sample.y)
    label = int(sample.classes[shares.argmax()])
    if "tree" in settings.families:
        return Rule(sample.features, Tree((Leaf(label),)))
    if "scorecard" in settings.families:
        starts = [int(k == label) for k in range(settings.n_classes)]
        return Rule(sample.features, Scorecard((), tuple(starts[settings.n_classes == 2 :])))
    if "rules" in settings.families:
        return Rule(sample.features, RuleList((), label))
    if "linear" in settings.families:
        scores = np.where(np.arange(settings.n_classes) == label, 1.0, -1.0)[
            settings.n_classes == 2 :
        ]
        weights = np.zeros((len(scores), sample.X.shape[1]))
        return Rule(sample.features, Linear(as_matrix(weights), as_vector(scores)))
    default = label if settings.inside is None else 1 - settings.inside
    return Rule(sample.features, Spheres(Euclidean(), (), default))
