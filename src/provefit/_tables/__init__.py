"""From files and in-memory data to typed columns."""
