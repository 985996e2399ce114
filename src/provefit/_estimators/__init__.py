"""The scikit-learn estimators: settings in, a `Model` record out."""
