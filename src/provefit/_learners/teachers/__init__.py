"""Accurate models of the design rows, and the made-up rows by which they teach small ones."""
