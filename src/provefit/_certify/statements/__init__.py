"""Risks, referral, subgroups and thresholds: what is stated about a rule beside its error."""
