"""Picking the column or field that holds the URLs."""

from collections.abc import Sequence

from .source import InputError

NAMES = ("url", "address", "loc", "link")


def pick(names: Sequence[str], column: str | None) -> int | None:
    """The position of the wanted name, if it is there."""
    if column is not None and names.count(column) == 1:
        return names.index(column)
    wanted = NAMES if column is None else (column.strip().lower(),)
    found = [at for at, name in enumerate(names) if name.strip().lower() in wanted]
    if len(found) > 1:
        raise InputError(
            f"the URLs could be in {_listed([names[at] for at in found])}; choose with --column"
        )
    return found[0] if found else None


def not_found(names: Sequence[str], column: str | None) -> InputError:
    wanted = "url, address, loc or link" if column is None else repr(column)
    return InputError(f"nothing is named {wanted}; choose from {_listed(names)} with --column")


def _listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:30])
