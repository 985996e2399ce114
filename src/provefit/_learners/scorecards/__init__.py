"""Scorecards: whole points for the ranges and levels of a few columns."""
