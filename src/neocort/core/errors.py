"""The errors that neocort raises on purpose. The command prints them as one line and exits 2."""


class NeocortError(Exception):
    """Something that the user can put right. The message names the cause."""


class InputError(NeocortError, ValueError):
    """Data that cannot be used: a wrong shape, an index out of range, an unreadable file."""


class ParameterError(NeocortError, ValueError):
    """A setting that is impossible, alone or beside the others."""


class ModelFileError(NeocortError, ValueError):
    """A model file that is truncated, altered, or from a newer release."""


class MissingExtraError(NeocortError, ImportError):
    """A feature needs a library that is not installed."""


def describe(error: Exception) -> str:
    """An error as one line. That of the operating system begins with its file."""
    return (
        f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
    )
