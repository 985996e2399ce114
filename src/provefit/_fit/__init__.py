"""Runs the searches and the learners under one plan, and picks from what they find."""
