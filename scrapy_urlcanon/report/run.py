"""One run of ``scrapy urlreport``, from its parsed options to its exit status."""

import codecs
import gc
import io
import os
import re
import sys
from argparse import Namespace
from contextlib import closing, nullcontext, suppress
from dataclasses import fields
from pathlib import Path
from typing import TextIO

from ..url.display import printable
from ..url.normalizer import Normalizer
from ..url.options import OptionError
from .dedupe import Deduper
from .formats import output_format
from .output import replacing, write_rows
from .pipe import until_pipe_closes
from .progress import progress
from .readers.reader import Reader
from .readers.source import Choices, InputError
from .records import WholeRecords
from .report import Report
from .writers import write_list, write_text

UNREADABLE, WRONG_USAGE, INVALID_URLS, INTERRUPTED = 1, 2, 3, 130


def say(message: str) -> None:
    print(f"urlreport: {printable(message)}", file=sys.stderr)


def run(options: Namespace, normalizer: Normalizer) -> int:
    """Raises OptionError for wrong usage."""
    output = None if options.output in (None, "-") else Path(options.output)
    named = output and not options.records  # Whole records keep the input's format.
    format = options.format or (output_format(output, "-o") if output and named else "text")
    _check_options(options, format)
    _check_output(options.files, output)
    gc.freeze()  # Spares the collector all that Scrapy has imported, also at exit.
    gc.set_threshold(50_000)  # Batches hold many tuples and no cycles.
    detailed = options.explain or options.dedupe or format != "text"
    name = ", ".join("standard input" if f == "-" else Path(f).name for f in options.files)
    summary = ""
    try:
        with (
            closing(Report(normalizer, detailed, options.unique_by_form, name)) as report,
            until_pipe_closes(),
            replacing(output) if output else nullcontext(_standard_output()) as out,
            closing(WholeRecords(output)) if options.records else nullcontext() as records,
        ):
            _read(options, report, records)
            summary = _write(options, report, records, format, out)
    except InputError as error:
        say(str(error))
        return UNREADABLE
    except OSError as error:
        say(f"can't write {output or 'the report'}: {error.strerror}")
        return UNREADABLE
    except KeyboardInterrupt:
        return INTERRUPTED
    if summary and report.counts["urls"]:
        print(summary, file=sys.stderr)
    return INVALID_URLS if options.check and report.counts["invalid"] else 0


def _check_options(options: Namespace, format: str) -> None:
    if options.dedupe and format == "html":
        raise OptionError("--dedupe writes text, csv or jsonl, not html.")
    if (options.trust_guesses or options.records) and not options.dedupe:
        raise OptionError("--trust-guesses and --records go with --dedupe.")
    if options.records and (options.format or options.explain):
        raise OptionError(
            "--records keeps the input's format, so it takes no --format or --explain."
        )
    if options.base is not None and not re.fullmatch(r"(?i)https?://[^/?#\s]+\S*", options.base):
        raise OptionError("--base takes a URL with its scheme, such as https://example.com.")
    try:
        if options.encoding:
            io.TextIOWrapper(io.BytesIO(), codecs.lookup(options.encoding).name)
    except LookupError:
        raise OptionError(f"--encoding names no text encoding: {options.encoding!r}.") from None


def _check_output(names: list[str], output: Path | None) -> None:
    for name in names if output and output.is_file() else ():
        with suppress(OSError):  # Reading it will say why.
            if output and os.path.samestat(os.stat(0 if name == "-" else name), output.stat()):
                raise OptionError(f"-o would overwrite the input {output}.")


def _standard_output() -> TextIO:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace"
        )
    return sys.stdout


def _read(options: Namespace, report: Report, records: WholeRecords | None) -> None:
    sizes = [os.path.getsize(name) if os.path.isfile(name) else 0 for name in options.files]
    warnings: list[str] = []
    with progress("Reading", sum(sizes) if all(sizes) else None, "B") as advance:
        choices = Choices(*(getattr(options, field.name) for field in fields(Choices)))
        reader = Reader(choices, warnings.append, advance, records.add if records else None)
        for name in options.files:
            for urls in reader.read(name):
                report.add(urls)
        report.finish()
    for warning in warnings:
        say(warning)


def _write(
    options: Namespace, report: Report, records: WholeRecords | None, format: str, out: TextIO
) -> str:
    """Returns the summary."""
    colour = out.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    deduper = Deduper(report, options.trust_guesses) if options.dedupe else None
    with progress(
        "Writing", report.counts["urls"], " URLs", not out.isatty()
    ) as report.on_progress:
        if records and deduper:
            records.write(deduper.firsts(), out)
        elif options.explain or format != "text":
            write_rows(report, deduper.rows() if deduper else report.rows(), format, out, colour)
        elif deduper:
            write_list(deduper.sources(), out)
        else:
            write_text(report, out, colour)
    out.flush()
    return report.summary() + (f"\n{deduper.summary()}" if deduper else "")
