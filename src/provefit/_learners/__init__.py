"""Whole rules learned on design rows. Scored rows only choose among them."""

from provefit._learners.proposals import propose

__all__ = ["propose"]
