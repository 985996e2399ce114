"""Every reader of an earlier format or pickle. The rest of the package knows one format."""
