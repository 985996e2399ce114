"""Models with their thresholds moved, so that one of them just certifies a wanted sensitivity."""

import numpy as np
from scipy.special import ndtri

from provefit._arrays import Floats
from provefit._learners.committee import Committee
from provefit._learners.design import Proposal
from provefit._learners.models import Candidate
from provefit._learners.sample import DesignSample
from provefit._learners.settings import LearnerSettings

# Miss rates to aim at, as multiples of the highest that certifies the target. A student has seen
# the design rows and misses more of the others, so most of the aims are lower.
_AIMS = 2 ** np.array([0.3, -0.2, -0.8, -1.6, -3])
# Few positives say little about the hardest ones, so further thresholds are placed among the
# negatives: they clear these parts of those that the lowest aim clears.
_FALLBACKS = np.array([0.95, 0.85, 0.65, 0.35])
_WEIGHT = 40
_LIKELIEST_AIM, _MAX_LOG_ODDS = 2, 5.0
_USUAL_SHARE = 0.05
_BLUR = ndtri((np.arange(64) + 0.5) / 64)


def favoured_odds(committee: Committee, settings: LearnerSettings, n_scored: int) -> Floats | float:
    """Odds that put the committee's border where the target needs it, for students to learn."""
    if settings.min_sensitivity is None:
        return 1.0
    scores = np.log(committee.held_out + 1e-300)
    shift = _shifts(scores, committee.sample, settings, n_scored)[_LIKELIEST_AIM]
    return np.exp([0, np.clip(shift, -_MAX_LOG_ODDS, _MAX_LOG_ODDS)])


def shifted_rules(
    candidate: Candidate, sample: DesignSample, settings: LearnerSettings, n_scored: int
) -> list[Proposal]:
    model, held_out = candidate
    scores = model.scores(sample.X) if held_out is None else np.log(held_out + 1e-300)
    shifts = _shifts(scores, sample, settings, n_scored).tolist()
    return [Proposal(model.rule(sample, shift), _WEIGHT) for shift in shifts]


def _shifts(
    scores: Floats, sample: DesignSample, settings: LearnerSettings, n_scored: int
) -> Floats:
    """What to add to the second class's score: for each aim, and then for each fallback."""
    positives, sign = sample.y == settings.positive, 1 if settings.positive else -1
    margins = sign * (scores[:, 1] - scores[:, 0])
    highest = _highest_miss_rate(settings, n_scored * float(positives.mean()))
    aimed = _smooth_quantiles(margins[positives], highest * _AIMS)
    cleared = np.mean(margins[~positives] < aimed[-1])
    return -sign * np.append(aimed, np.quantile(margins[~positives], cleared * _FALLBACKS))


def _highest_miss_rate(settings: LearnerSettings, n_positives: float) -> float:
    allowed = 1 - (settings.min_sensitivity or 0.0)
    width = (
        -ndtri(settings.delta / 2 * _USUAL_SHARE) * (allowed * (1 - allowed) / n_positives) ** 0.5
    )
    # Where too few positives are scored for the target, the nearest miss is still of use.
    return max(allowed - float(width), allowed / 4)


def _smooth_quantiles(values: Floats, levels: Floats) -> Floats:
    """Blurring fills the gaps between few values, and reaches beyond the lowest."""
    lower, middle = np.quantile(values, [0.16, 0.5])
    bandwidth = ((middle - lower) or values.std()) * len(values) ** -0.2 / 2
    return np.quantile(values[:, None] + bandwidth * _BLUR, np.minimum(levels, 1))
