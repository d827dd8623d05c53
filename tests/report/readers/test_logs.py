import pytest

from . import BASE, A, B

ACCESS = '192.0.2.1 - - [02/Jan/2020:03:04:05 +0000] "GET {} HTTP/1.1" 200 12 "https://other.example/" "B/1"\n'
SCRAPY = "2020-01-02 03:04:05 [scrapy.core.engine] "
WITH_PATHS = {
    "nginx": ACCESS.format("/a") + '192.0.2.1 - - [x] "-" 400 0\n' + ACCESS.format("/b?x=1&y=2"),
    "apache with hosts": "".join(
        "example.com:443 " + ACCESS.format(p) for p in ("/a", "/b?x=1&y=2")
    ),
    "iis": "#Software: IIS\n#Fields: date cs-uri-stem cs-uri-query\n2020-01-02 /a -\n"
    "#Fields: cs-uri-query cs-uri-stem\nx=1&y=2 /b\n",
}
WITH_URLS = {
    "proxy": ACCESS.format(A) + ACCESS.format(B),
    "scrapy": f"{SCRAPY}INFO: Settings:\n{{'A': 1}}\n"
    f"{SCRAPY}DEBUG: Redirecting (301) to <GET {B}> from <GET {A}>\n"
    f"{SCRAPY}DEBUG: Crawled (200) <GET {B}> (referer: {A})\n{SCRAPY}DEBUG: Scraped from <200 {B}>\n",
    "heritrix": f"2020-01-02T03:04:06.524Z   200  13750 {A} - - text/html #049\n"
    f"2020-01-02T03:04:07.511Z    -6      - {B} E {A} unknown #023\n",
    "cdx": f" CDX a b m\n{A} 20200101000000 text/html\n{B} 20200101000001 text/html\n",
    "cdx with no header": "".join(
        f"com,example)/ 20200101000000 {u} text/html 200 AA 9\n" for u in (A, B)
    ),
    "cdxj": "".join(
        f'com,example)/ 20200101000000 {{"url": "{u}", "status": "200"}}\n' for u in (A, B)
    ),
}


@pytest.mark.parametrize("kind", WITH_URLS)
def test_logs_with_whole_urls(read, kind):
    assert read("a.log", WITH_URLS[kind]) == [A, B]


@pytest.mark.parametrize("kind", WITH_PATHS)
def test_logs_with_paths(read, kind):
    assert read("access.log.1", WITH_PATHS[kind], *BASE) == [A, B]
    assert "--base" in read("access.log.1", WITH_PATHS[kind])


def test_a_path_stays_as_it_was_requested(read):
    log = ACCESS.format("//x/../caf\\xC3\\xA9")
    assert read("a.log", log, *BASE) == ["https://example.com//x/../caf%C3%A9"]


def test_a_scrapy_log_without_responses(read):
    assert "LOG_LEVEL=DEBUG" in read("a.log", f"{SCRAPY}INFO: Spider opened\n")
