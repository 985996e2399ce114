"""Long simulations of every guarantee, on populations where the truth is known exactly."""
