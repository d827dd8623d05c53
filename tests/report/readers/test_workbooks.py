import gzip
import io
import zipfile
from html import escape
from pathlib import Path

import pytest

from . import A, B


def workbook(**sheets):
    book = pytest.importorskip("openpyxl").Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_the_sheet_with_urls_is_found(read):
    book = workbook(
        Cover=[["Site", A]],
        Queries=[["Query", "Clicks"], ["shoes", 3]],
        Words=[["Word"], ["shoes"]],
        Empty=[],
        Pages=[[], [None, "Report"], [None, "Seite", "Klicks"], [None, A, 1], [None, B, 2.5]],
    )
    assert read("a.xlsx", saved(book)) == read("a.csv", saved(book), "--column", "2") == [A, B]


def test_two_sheets_with_urls(read):
    book = workbook(Old=[[A], [A]], New=[[A], [B]])
    assert "'Old', 'New' hold URLs; choose with --sheet" in read("a.xlsx", saved(book))
    assert read("a.xlsx", saved(book), "--sheet", "new") == [A, B]
    assert "choose from 'Old', 'New'" in read("a.xlsx", saved(book), "--sheet", "Other")
    book["Old"].sheet_state = "hidden"
    book.active = 1
    assert read("a.xlsx", saved(book)) == [A, B]


def test_cells_that_link_to_urls(read):
    book = workbook(Pages=[[], [None, "Page"], [None, "Home"], [None, B]])
    book["Pages"]["B3"].hyperlink = A
    book["Pages"]["B4"].hyperlink = "https://example.com/before-an-edit"
    assert read("a.xlsx", saved(book)) == [A, B]


def test_a_stray_cell_far_from_the_table(read):
    book = workbook(Pages=[["URL"], [A], [B]])
    book["Pages"]["XFD1048576"] = "x"
    assert "save it as CSV" in read("a.xlsx", saved(book))


def test_a_zip_of_other_files(read):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("Pages.csv", A)
    assert "unpack it and name one of 'Pages.csv'" in read("export.zip", file.getvalue())


def test_an_xls_workbook(read):
    """xlwt wrote the file. It has a sheet of notes, and one with the columns Clicks and Page."""
    content = gzip.decompress(Path(__file__).with_name("pages.xls.gz").read_bytes())
    assert read("a.xls", content) == read("a", content, "--column", "Page") == [A, B]
    assert "save it as CSV" in read("a.xls", content[:600])


def test_an_ods_workbook(read):
    rows = "".join(
        '<table:table-row><table:table-cell table:number-columns-repeated="2"/>'
        f'<table:table-cell office:value-type="string"><text:p>{escape(text)}</text:p>'
        "</table:table-cell></table:table-row>"
        for text in ("Page", A, B)
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "manifest")
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", f"<manifest:manifest {spaces}/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Pages">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    content = file.getvalue()
    assert read("a.ods", content) == read("a", content, "--column", "3") == [A, B]
