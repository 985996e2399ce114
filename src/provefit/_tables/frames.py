from provefit._tables.memory import as_frame  # noqa: F401
