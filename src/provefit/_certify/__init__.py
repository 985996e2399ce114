"""Row roles, the sharing of delta, and the bound that follows. Knows no search."""
