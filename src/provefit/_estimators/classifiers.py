"""The estimator of each family: its settings, under the methods that all of them share."""

from provefit._estimators.base import ProvenClassifier
from provefit._fit import settings


class AutoClassifier(settings.AutoSettings, ProvenClassifier):
    """The shortest card that is about as good as the best model of any family.

    Scorecards, rule lists, trees and linear models are learned on design rows and compete on the
    other rows, each with a share of `delta` that is fixed beforehand.

    Parameters
    ----------
    families : sequence of str, optional
        Any of "scorecard", "rules", "linear", "tree", "spheres", "pairs" and "dyadic".
        Families that are named are also searched on the scored rows, as all are with
        `design_size=0`. Spheres and pairs hold training rows, and compete only when named.
    max_size : int, optional
        The most spheres, leaves, prototypes or weights. By default 64, or one weight per column.
    max_terms : int, "auto" or None, default="auto"
        A term is one mention of a column in the rule. "auto" gives a card of at most 10, unless
        a longer model is clearly better. A number is a cap. None gives the lowest bound at any
        length, and is the default of the estimators of one family.
    min_sensitivity : float, optional
        Certify at least this sensitivity for `pos_label`, with the fewest false alarms. A
        `CertificateWarning` says so if the data cannot support it. Two classes only.
    min_specificity : float, optional
        The same for the specificity, with the fewest misses.
    max_error : float, optional
        Decide as many rows as can be at this certified error, and leave the others to a person;
        see `refers`.
    min_npv, min_ppv : float, optional
        The same with a target for the rows ruled out, for those ruled in, or both.
    pos_label : label, optional
        The positive class; `classes_[1]` by default. A target, a prevalence or a direction needs
        it named, unless the labels are yes and no, true and false, or 1 and 0.
    prevalence : float, optional
        The share of positives where the model will be used, if the table's is another. It is
        saved with the model, and every risk and target is for it.
    horizon : float, optional
        Predict whether the event comes by this time, from rows of which some were censored;
        `fit` then needs their `time`.
    versus_cut : float, optional
        Where the score given to `fit` as `versus` says positive, to certify the errors saved.
    independent : bool, default=False
        Declare that rows which look like copies, or like visits of one subject, are separate
        draws. Such a table is otherwise refused. The reviewer is shown the declaration.
    include : sequence of str or int, optional
        Columns that must be on the card, which is then a scorecard.
    subgroup_cuts : dict, optional
        Where to cut numeric `subgroups`, as in `{"age": [50, 65]}`; by default at thirds of the
        design rows.
    delta : float, default=0.05
        The chance that the certificate is false.
    design_size : int, float or "auto", default="auto"
        The number or fraction of rows (groups, if there are groups) set aside to learn from.
        They are never scored. 0 searches on all rows.
    preprocess : transformer, optional
        Fitted on design rows only, which keeps the certificate valid.
    criterion : {"bound", "auc", "classical"}, default="bound"
        Learn and choose for the certified bound on the error, for how well the score ranks two
        classes, or by the published penalty.
    class_weight : dict or "balanced", optional
        Steers the search, and chooses by the per-class bounds.
    effort : float, default=1.0
        Multiplies the counted work after which a search stops, so that a fit repeats exactly.
    time_limit : float, optional
        Seconds, in place of counted work. Compilation does not count.
    n_jobs : int, default=-1
        Threads for the search. An open Dask client is used instead.
    random_state : int or None, default=0
        Seeds the draw of design rows. None draws a fresh seed, which the certificate records.
    verbose : bool, default=False
        Show progress on standard error.

    Attributes
    ----------
    certificate_ : Certificate
        `bound`, `class_bounds`, and all they were computed from.
    search_ : object
        `errors`, `lower_bound`, `gap` and `optimal` on the `rows` searched, `among` which class.
    frontier_ : DataFrame
        The other models on offer; see `select`.
    risk_table_ : DataFrame
        The bands of the score, each with its `rows`, its `rate`, and a `lower` and `upper` limit.
    decision_curve_ : DataFrame
        The `net_benefit` at each risk `threshold`, with its `lower` limit. Two classes only.
    subgroup_table_ : DataFrame
        Only if `fit` was given `subgroups`.
    family_ : str
    size_ : int
    terms_ : int
    classes_ : ndarray of shape (n_classes,)
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
    """


class ScorecardClassifier(settings.ScorecardSettings, ProvenClassifier):
    """Small whole points that are added up, learned on design rows.

    A line is a round threshold, a set of category levels, "is missing", "for each N units", or two
    conditions together. With more than two classes, each class has a column of points.

    Parameters
    ----------
    max_terms : int, default=10
        The most mentions of a column, up to 64.
    monotonic_cst : dict or array of shape (n_features,), optional
        1 for a column whose higher values may only favour `pos_label`, -1 if they may only count
        against it, and 0 for a free one. A dict names the columns. Two classes only.

    The other parameters and the attributes are those of `AutoClassifier`.
    """


class RuleListClassifier(settings.RuleListSettings, ProvenClassifier):
    """A short if / else-if list. Lists learned on design rows compete with searched ones.

    Parameters
    ----------
    max_terms : int, default=10
        The most mentions of a column, up to 64.

    The other parameters and the attributes are those of `AutoClassifier`. With `design_size=0`
    the list is searched on all rows, with a gap.
    """


class SphereClassifier(settings.SphereSettings, ProvenClassifier):
    """The union of closed spheres that makes the fewest errors.

    With more than two classes, the spheres form an ordered list with a label each. The centres
    are real training rows, and a saved model holds them.

    Parameters
    ----------
    n_spheres : int or "auto", default="auto"
        The most spheres. "auto" chooses by `criterion`; with the other settings of this list at
        their defaults, unions learned on design rows compete too.
    radii : {"own", "shared"}, float or array, default="own"
        A radius for each sphere, one for all, or given: one number, one for each given centre,
        or one for each row (which is charged like own radii).
    centers : {"search", "design"} or array of shape (n_centers, n_features), default="search"
        Searched among the rows, chosen on design rows, or given. With a precomputed matrix,
        give row positions.
    inside : label, optional
        The class inside the spheres. By default both are tried.
    metric : {"euclidean", "manhattan", "chebyshev", "cosine", "precomputed"} or callable
        A callable takes two rows.
    kernel : {"linear", "rbf", "polynomial", "precomputed"} or callable, optional
        Measure distance in this kernel's feature space. RBF spheres are Euclidean spheres. To
        predict from a precomputed kernel whose k(x, x) varies, add that as a last column.
    scale : {"auto", "standard"} or None, default="auto"
        Standardise the columns on design rows. "auto" does so unless radii are given, a matrix
        is precomputed, `preprocess` is set or `design_size` is 0.
    gamma : float or "scale", optional
        For the RBF and polynomial kernels; 1 / n_features by default. "scale" uses design rows.
    degree : int, default=3
    coef0 : float, default=1.0
        For the polynomial kernel.

    The other parameters and the attributes are those of `AutoClassifier`.
    """


class PairHyperplaneClassifier(settings.PairSettings, ProvenClassifier):
    """The best hyperplane at right angles to the line between two rows.

    With more than two classes, an ordered list of such hyperplanes. A saved model holds the rows.

    Parameters
    ----------
    kernel : {"linear", "rbf", "polynomial", "precomputed"} or callable, default="linear"
    scale : {"auto", "standard"} or None, default="auto"
        Standardise the columns on design rows. "auto" does so unless the kernel is precomputed,
        `preprocess` is set or `design_size` is 0.
    gamma : float or "scale", optional
        For the RBF and polynomial kernels; 1 / n_features by default. "scale" uses design rows.
    degree : int, default=3
    coef0 : float, default=1.0
        For the polynomial kernel.

    The other parameters and the attributes are those of `AutoClassifier`.
    """


class LinearClassifier(settings.LinearSettings, ProvenClassifier):
    """The hyperplane that makes the fewest errors, on the columns or on features of them.

    With a fixed degree, the search runs on all rows and is certified by hypergeometric tail
    inversion. If `design_size` is given, it runs on the design rows and the others score it.

    Parameters
    ----------
    degree : int or "auto", default=1
        Use all products of up to this many columns. "auto" chooses by `criterion`, and lets
        regularised models learned on design rows compete. With `max_terms`, they compete at
        degree 1 too.
    feature_map : callable or transformer, optional
        A callable maps a matrix of rows to a matrix of features, row by row, and must be chosen
        without seeing the data. A transformer is fitted on design rows.

    The other parameters and the attributes are those of `AutoClassifier`.
    """


class TreeClassifier(settings.TreeSettings, ProvenClassifier):
    """The decision tree that makes the fewest errors, with no binning of the columns.

    Parameters
    ----------
    max_leaves : int, "auto" or None, default=None
        The most leaves. "auto" chooses by `criterion`, and lets trees learned on design rows
        compete. None sets no limit but `max_depth`, and means "auto" if that is None too.
    max_depth : int, optional
        The most splits on the way to a leaf.

    The other parameters and the attributes are those of `AutoClassifier`.
    """


class DyadicTreeClassifier(settings.DyadicSettings, ProvenClassifier):
    """The best tree whose every split halves its cell of a box.

    No threshold comes from a row, so each leaf costs the certificate only a few bits.

    Parameters
    ----------
    max_leaves : int, "auto" or None, default=None
        The most leaves. "auto" chooses by `criterion`. None sets no limit but `max_depth`, and
        means "auto" if that is None too.
    box : (low, high), optional
        Two corners, each a number or one for each column, chosen without seeing the data. By
        default the range of the design rows. A row outside the box follows the same comparisons.
    axes : {"cyclic", "free"}, default="cyclic"
        Split the columns in turn, or any column at any node.
    max_depth : int, optional

    The other parameters and the attributes are those of `AutoClassifier`.
    """


BY_FAMILY: dict[str, type[ProvenClassifier]] = {
    kind.FAMILY: kind for kind in ProvenClassifier.__subclasses__()
}
