"""Reading Excel and OpenDocument workbooks."""

import tempfile
import zipfile
from collections.abc import Iterator
from itertools import islice, product
from typing import IO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from .columns import SAMPLE, NoColumn, is_url, is_wanted, listed
from .source import InputError, Record, Source
from .tables import Layout, find_layout, read_rows

#: A sheet is held in memory whole, so a workbook may unpack to this many bytes at most.
MAX_UNPACKED = 2**30

Links = dict[int, dict[int, str]]


def read_workbook(source: Source) -> Iterator[Record]:
    with tempfile.TemporaryFile() as file:
        file.writelines(source.chunks())
        has_links = "xl/workbook.xml" in _members(file)
        file.seek(0)
        try:
            rows, layout = _choose_sheet(CalamineWorkbook.from_filelike(file), has_links, source)
        except CalamineError as error:
            raise InputError(f"not a workbook that can be read ({error}); save it as CSV") from None
    yield from islice(read_rows(((cells, "") for cells in rows), layout), 1, None)


def _members(file: IO[bytes]) -> list[str]:
    """The files in a zipped workbook. An ``.xls`` file has none."""
    try:
        members = zipfile.ZipFile(file).infolist()
    except zipfile.BadZipFile:
        return []
    names = [member.filename for member in members]
    if not {"[Content_Types].xml", "content.xml"}.intersection(names):
        raise InputError(
            f"a zip archive, not a workbook; unpack it and name one of {listed(names)}"
        )
    if sum(member.file_size for member in members) > MAX_UNPACKED:
        raise InputError("the workbook unpacks to over 1 GB; save its sheet as CSV")
    return names


def _choose_sheet(
    book: CalamineWorkbook, has_links: bool, source: Source
) -> tuple[Iterator[list[str]], Layout]:
    wanted = source.choices.sheet
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if (is_wanted(sheet.name, wanted) if wanted else sheet.visible == SheetVisibleEnum.Visible)
    ]
    found: dict[str, tuple[CalamineSheet, Links, list[list[str]]]] = {}
    problem: InputError = InputError(f"no such sheet; choose from {listed(book.sheet_names)}")
    for name in reversed(names):
        sheet = book.get_sheet_by_name(name, load_merged_cells=False, load_hyperlinks=has_links)
        links = _links(sheet) if has_links else {}
        sample = list(islice(_rows(sheet, links), SAMPLE))
        try:
            find_layout(sample, source.choices)
        except NoColumn as error:
            problem = error
            continue
        except InputError:  # It has URLs. What it lacks matters only if it is the one to read.
            pass
        found[name] = sheet, links, sample
    # A cover sheet may name the site, so a sheet with a single URL gives way to the others.
    sizes = {name: sum(any(map(is_url, row)) for row in found[name][2]) for name in found}
    fitting = [n for n in names if sizes.get(n, 0) > 1] or [n for n in names if n in found]
    if not fitting:
        raise problem
    if len(fitting) > 1:
        raise InputError(f"the sheets {listed(fitting)} hold URLs; choose with --sheet")
    sheet, links, sample = found[fitting[0]]
    return _rows(sheet, links), find_layout(sample, source.choices)


def _links(sheet: CalamineSheet) -> Links:
    """The web addresses that cells link to, by row and column."""
    links: Links = {}
    last_row, last_column = sheet.end or (0, 0)
    for link in sheet.hyperlinks:
        if link.target and is_url(link.target):
            (top, left), (bottom, right) = link.range
            rows = range(top, min(bottom, last_row) + 1)
            for row, column in product(rows, range(left, min(right, last_column) + 1)):
                fragment = f"#{link.location}" if link.location else ""
                links.setdefault(row, {})[column] = link.target + fragment
    return links


def _rows(sheet: CalamineSheet, links: Links) -> Iterator[list[str]]:
    """A cell that shows a title and links to a URL stands for that URL."""
    if sheet.start is None:
        return
    margin = [""] * sheet.start[1]  # iter_rows leaves out empty columns on the left.
    for number, values in enumerate(sheet.iter_rows()):
        cells = margin + list(map(str, values))
        for at, target in links.get(number, {}).items():
            if cells[at] and not is_url(cells[at]):
                cells[at] = target
        yield cells
