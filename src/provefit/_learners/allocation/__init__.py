"""How the rows are split between learning and scoring, and delta among the rules."""
