"""A progress bar, shown only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(
    label: str, total: int | None, unit: str, wanted: bool = True
) -> Iterator[Callable[[int], object]]:
    if not (wanted and sys.stderr.isatty()):
        yield int
        return
    from tqdm import tqdm  # Slow to import.

    with tqdm(desc=label, total=total, unit=unit, unit_scale=True, delay=0.5, leave=False) as bar:
        yield bar.update
