"""The one error that bad input raises."""

from collections.abc import Sequence


class DataError(ValueError):
    """Input that cannot be used. The message says where the fault is and what to do.

    Where they apply, `option` is the option of `load_dataset` that settles it, `column` is the
    column at fault, and `line` is the line or row of the file. `columns` lists that column and
    the `others` that have the same trouble.
    """

    def __init__(
        self,
        message: str = "",
        *,
        option: str | None = None,
        column: str | None = None,
        line: int | None = None,
        others: Sequence[str] = (),
    ) -> None:
        super().__init__(message)
        self.option = option
        self.column = column
        self.line = line
        self.columns = [] if column is None else [column, *others]
