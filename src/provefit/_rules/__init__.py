"""Classifiers as frozen data: what a model file stores and what predicts."""
