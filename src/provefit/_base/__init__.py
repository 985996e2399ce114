"""What every layer may use: errors, limits, files, records, and the budget of a search."""
