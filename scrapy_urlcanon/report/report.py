"""Report: reads URLs once, and then gives each with what is known of all."""

import marshal
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import compress, count, repeat
from typing import NamedTuple

from ..url.normalizer import Normalizer
from ..url.parts import split_key
from .repeats import Repeats, digests
from .tally import Batch, Tally

#: The first five fields of a batch's Rows, by column.
Basics = tuple[Sequence[str], Sequence[bool], Sequence[str], Sequence[bool], Sequence[bool]]


class Row(NamedTuple):
    """All that the report says of one URL. A text that doesn't parse has "" for each form."""

    source: str
    valid: bool
    canonical: str
    source_unique: bool
    canonical_unique: bool
    cleaned: str
    normalized: str
    rules: tuple[str, ...]
    error: str
    #: Its place in the input, from 1, and that of the first URL with its normalized form.
    number: int
    first_number: int
    first_source: str


class Report:
    """The URLs wait in a temporary file, so memory grows only with those that repeat."""

    def __init__(
        self, normalizer: Normalizer, detailed: bool, unique_by_form: bool = False, name: str = ""
    ) -> None:
        #: What the URLs came from: the input files, or the spider.
        self.name = name
        self.normalizer = normalizer
        self.detailed = detailed
        self._by_form = unique_by_form
        self._tally = Tally(normalizer)
        self.counts = self._tally.counts
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._sizes: list[int] = []
        forms = ("source", "canonical", "normalized")
        self.repeats = {form: Repeats() for form in forms[: 3 if detailed else 2]}
        #: Called with the number of URLs as each batch is given out.
        self.on_progress: Callable[[int], object] = int

    def add(self, sources: list[str]) -> None:
        batch = self._tally.examine(sources, normalize=False)
        if self.detailed:
            self._tally.explain(batch)
        for repeats, texts in zip(
            self.repeats.values(), (sources, batch.canonicals, batch.normalized), strict=False
        ):
            repeats.add_all(list(filter(None, texts)))
        self._sizes.append(self._spool.write(marshal.dumps(tuple(batch))))

    def finish(self) -> None:
        for form, repeats in self.repeats.items():
            repeats.finish()
            self._tally.add_forms(form, repeats.distinct, len(repeats.repeated))
            # A text that doesn't parse has "" for its forms, and so no unique form.
            repeats.repeated.update(digests([""]))

    def close(self) -> None:
        self._spool.close()
        for repeats in self.repeats.values():
            repeats.close()

    def batches(self) -> Iterator[Batch]:
        self._spool.seek(0)
        for size in self._sizes:
            batch = Batch(*marshal.loads(self._spool.read(size)))
            yield batch
            self.on_progress(len(batch.sources))

    def basics(self, batch: Batch) -> Basics:
        valid = [True] * len(batch.sources)
        for at in batch.invalid:
            valid[at] = False
        if self._by_form:
            unique = list(map(_has_extras, batch.sources)), [False] * len(valid)
        else:
            unique = (
                self.repeats["source"].once(batch.sources),
                self.repeats["canonical"].once(batch.canonicals),
            )
        return batch.sources, valid, batch.canonicals, *unique

    def rows(self) -> Iterator[list[Row]]:
        """Needs a detailed report."""
        return (rows for _, rows in self.rows_by_batch())

    def rows_by_batch(self) -> Iterator[tuple[Batch, list[Row]]]:
        """Each field is worked out for a whole batch at once, which is much the quicker way."""
        repeated = self.repeats["normalized"].repeated
        firsts: dict[bytes, tuple[int, str]] = {}
        numbers = range(1, 1)
        for batch in self.batches():
            sources, forms = batch.sources, batch.normalized
            numbers = range(numbers.stop, numbers.stop + len(sources))
            first_numbers, first_sources = list(numbers), sources.copy()
            keys = digests(forms)
            for at in compress(count(), map(repeated.__contains__, keys)):
                if forms[at]:
                    first = firsts.setdefault(keys[at], (numbers[at], sources[at]))
                    first_numbers[at], first_sources[at] = first
            cleaned, errors = sources.copy(), [""] * len(sources)
            for at, problem in batch.invalid.items():
                cleaned[at], _, errors[at] = problem
            details = cleaned, forms, batch.rules, errors
            columns = *self.basics(batch), *details, numbers, first_numbers, first_sources
            yield batch, list(map(tuple.__new__, repeat(Row), zip(*columns, strict=True)))

    def summary(self) -> str:
        counts = self.counts
        reasons = [(name, n) for name, n in counts.most_common() if name.startswith("invalid/")]
        why = ", ".join(f"{name.partition('/')[2]} {n:,}" for name, n in reasons)
        lines = [
            f"URLs: {counts['urls']:,}",
            f"Valid URLs: {counts['valid']:,}",
            f"Invalid URLs: {counts['invalid']:,}" + (f" ({why})" if why else ""),
        ]
        for form in self.repeats:
            line = f"Distinct {form}: {counts[f'distinct/{form}']:,}"
            unique = f"unique/{form}"
            lines.append(f"{line} ({counts[unique]:,} occur once)" if unique in counts else line)
        return "\n".join(lines)


def _has_extras(source: str) -> bool:
    head, query, fragment = split_key(source)
    return bool(query or fragment[1:] or head.rpartition("/")[2].partition(";")[2])
