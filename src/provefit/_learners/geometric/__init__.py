"""Weighted sums, prototypes and spheres."""
