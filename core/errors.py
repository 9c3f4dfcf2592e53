"""Errors that are reported to the user without a traceback. The class identifies the cause."""


class EventnestError(Exception):
    """An error that the user can correct. The message names the cause and the remedy."""


class ValidationError(EventnestError):
    """An argument, a setting or an annotation has an invalid value."""


class FormatError(ValidationError):
    """`file` cannot be parsed. The message includes `line` if it is known."""

    def __init__(self, file: str, reason: str, line: int | None = None) -> None:
        super().__init__(f"{file}: {reason}" if line is None else f"{file}, line {line}: {reason}")


class NotFoundError(EventnestError):
    """A requested file, project, document, annotation or user does not exist."""


class PermissionDeniedError(EventnestError):
    """The user is not authenticated, or lacks the permission that the operation requires."""


class ConflictError(EventnestError):
    """The operation is valid, but conflicts with the stored state."""


class OutputExistsError(ConflictError):
    """The operation would replace an output file that it does not own."""


class ModelError(EventnestError):
    """A model directory cannot be loaded, or the model does not support the task."""


class RemoteError(EventnestError):
    """A request to a remote service failed."""


class StoreError(EventnestError):
    """The database is unavailable. The transaction was rolled back, so the request can be retried."""


class CorruptDataError(EventnestError):
    """A value in the database cannot be decoded. Retrying does not help."""


class MissingDependencyError(EventnestError):
    """An optional dependency is not installed."""


def build_missing_extra_error(feature: str, package: str, extra: str) -> MissingDependencyError:
    """Return the error for a `feature` that requires `package`, which the optional `extra` installs."""
    return MissingDependencyError(
        f"{feature} requires {package}; run in the eventnest clone: pip install '.[{extra}]'"
    )
