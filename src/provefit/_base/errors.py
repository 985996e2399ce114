"""What provefit raises and warns."""


class InputError(ValueError):
    """A table, a setting or a model file cannot be used; the message names the cause."""


class CertificateWarning(UserWarning):
    """The input shows signs that the guarantee is void, or is not the one asked for."""


class DataWarning(UserWarning):
    """Part of the input was left out or filled in."""
