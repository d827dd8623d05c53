import bz2
import json
import lzma

import pytest

from . import A, B

LIST = f"{A}\n{B}\n"


@pytest.mark.parametrize("name", ["a", "a.csv", "a.json", "a.xml.gz", "a.warc", "a.html"])
@pytest.mark.parametrize(
    "content",
    [
        LIST,
        bz2.compress(LIST.encode()),
        lzma.compress(LIST.encode()),
        json.dumps([{"page": A}, {"page": B}]),
        f"<urlset><url><loc>{A}</loc></url><url><loc>{B}</loc></url></urlset>",
    ],
)
def test_content_counts_and_not_the_name(read, name, content):
    assert read(name, content) == [A, B]


@pytest.mark.parametrize(
    "lines",
    [
        ["not a url", "nor, this one", "htp:/x"],
        ["one, two", "three, four"],
        ["<script>alert(1)</script>", "[::1", "{x}", A],
        ["/a", "/b"],
        [f"{A}/my file.pdf", f"{A}/annual report 2020.pdf"],
        [f"{A}?q=red shoes", f"{A}?q=blue hat"],
        [f"{A};jsessionid=1", f"{A};jsessionid=2"],
        [f"{A}?ids=1,2", f"{A}?ids=3,4"],
        [f"{A}/story,1,2.html", f"{A}/story,3,4.html"],
        [f"{A}/news,0,12.story", f"{A}/more,0,34.story"],
        [f"{A}?genre=horror (F)"],
        [f"{A} b"],
        [f"{A},200", B, A],
    ],
)
def test_a_list_of_odd_urls_stays_a_list(read, lines):
    assert read("a.txt", "\n".join(lines)) == lines


@pytest.mark.parametrize(
    "lines",
    [
        [f"{A},200"],
        [f"{A};Home", f"{B};Shop"],
        [f"{A} Home page", f"{B} Shop"],
        [f"got url={A} ok", f"got url={B} ok"],
    ],
)
def test_where_it_could_be_either_the_message_names_the_option(read, lines):
    assert "--input-format list" in read("a.txt", "\n".join(lines))
    assert read("a.txt", "\n".join(lines), "--input-format", "list") == lines


@pytest.mark.parametrize("text", [f"{A},200\n{B},301", f"{A} Home page\n{B} Shop"])
def test_and_the_option_settles_it(read, text):
    assert read("a.txt", text, "--column", "1") == [A, B]


def test_an_error_page_saved_under_another_name(read):
    assert "web page" in read("sitemap.xml", "<!DOCTYPE html><html><a href='/'>Not found</a>")
