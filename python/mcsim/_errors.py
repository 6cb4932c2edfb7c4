"""The exceptions, which the extension raises too."""


class Error(Exception):
    """Any fault that mcsim reports. The text is the command line's; `line` and `column` count from 1."""

    __module__ = "mcsim"

    def __init__(
        self, message: str, file: str | None = None, line: int | None = None, column: int | None = None
    ) -> None:
        super().__init__(message)
        self.file = file
        self.line = line
        self.column = column


class InputError(Error, ValueError):
    """A fault in a scenario, a data file or an argument."""

    __module__ = "mcsim"


class PathError(Error):
    """A path failed. `path` is the lowest that did, and the position is that of the operation."""

    __module__ = "mcsim"

    def __init__(
        self, message: str, file: str | None = None, line: int | None = None, column: int | None = None, path: int = 0
    ) -> None:
        super().__init__(message, file, line, column)
        self.path = path


class ResultWarning(UserWarning):
    """A reason to doubt a result, such as an error bar that rests on a few paths."""

    __module__ = "mcsim"
