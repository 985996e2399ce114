"""A fitted model as one record, and that record as a file."""
