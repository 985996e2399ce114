"""Small classifiers with a verifiable bound on their true error."""
