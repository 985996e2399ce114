"""The life of a model around its fit: locked rows, drafts, validations and monitoring."""
