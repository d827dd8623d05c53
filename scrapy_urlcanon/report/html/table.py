"""The rows of the page's table, and what its script needs to show them."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, TypeVar

from ...url.display import redact
from ..report import Row

#: The table holds this many different URLs, and as many exact repeats besides.
MAX_ROWS = 100_000
MAX_CHARACTERS = 50_000_000

K = TypeVar("K", bound=Hashable)


class Status(NamedTuple):
    """What the table says of a URL. Many rows share one."""

    #: Words such as "invalid", each with the CSS class that colours it.
    badges: list[tuple[str, str]]
    #: What stands before the number of the row that this one duplicates, such as "Duplicate of".
    relation: str
    detail: str
    #: The names of the filters that show the row.
    filters: list[str]


def validity(valid: bool, error: str, rules: Sequence[str]) -> Status:
    """The part of a status that a list and a crawl have in common."""
    if valid:
        return Status([], "", "", ["Valid"])
    filters = ["Invalid", *(f"Invalid: {reason}" for reason in ([error] if error else rules))]
    if error:
        return Status([("unparsable", "bad")], "", error, [*filters, "Unparsable"])
    return Status([("invalid", "bad")], "", "", filters)


class Table:
    """Keeps a report's first rows, up to the limits.

    Exact repeats have a limit of their own, because they are most of a crawl's requests and would
    crowd out all else. The first URL with a kept row's normalized form is always kept too.
    """

    def __init__(self) -> None:
        self.rows: list[Row] = []
        #: The number of the first row with each URL.
        self.numbers: dict[str, int] = {}
        self._characters = 0
        self._is_full = False

    def add(self, rows: list[Row]) -> None:
        numbers, kept = self.numbers, self.rows
        for row in () if self._is_full else rows:
            is_new = row.source not in numbers
            if not is_new and len(kept) - len(numbers) >= MAX_ROWS:
                continue
            self._characters += len(row.source)
            if self._characters > MAX_CHARACTERS or (is_new and len(numbers) >= MAX_ROWS):
                self._is_full = True
                return
            numbers.setdefault(row.source, row.number)
            kept.append(row)

    def data(
        self, kinds: list[K], describe: Callable[[K], Status], firsts: list[int], forms: list[str]
    ) -> dict[str, object]:
        """The table by column, masked.

        ``kinds`` has a value for each row, from which ``describe`` makes its status. ``firsts`` has
        the number of the row that each one duplicates, or 0, and ``forms`` its normalized form.
        """
        positions = {kind: at for at, kind in enumerate(dict.fromkeys(kinds))}
        rows = self.rows
        return {
            "statuses": [describe(kind)._asdict() for kind in positions],
            "status": [positions[kind] for kind in kinds],
            "number": [row.number for row in rows],
            "first": firsts,
            "source": [redact(row.source) for row in rows],
            "normalized": [
                "" if form == row.source else redact(form)
                for row, form in zip(rows, forms, strict=True)
            ],
        }
