"""Scorecards, rule lists and trees as TOML files that people write and edit."""
