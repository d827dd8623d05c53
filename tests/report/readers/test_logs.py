import pytest

from . import BASE, A, B

ACCESS = '192.0.2.1 - - [02/Jan/2020:03:04:05 +0000] "GET {} HTTP/1.1" 200 12 "https://other.example/" "B/1"\n'
SCRAPY = "2020-01-02 03:04:05 [scrapy.core.engine] "
HAPROXY = (
    "Jan  2 03:04:05 lb haproxy[1]: 192.0.2.1:5000 [02/Jan/2020:03:04:05.000] www~ app/s1 0/0/0/7/7"
    ' 200 512 - - ---- 1/1/0/1/0 0/0 HEADERS"GET {} HTTP/1.1"\n'
)


def each(line):
    return line.format("/a") + line.format("/b?x=1&y=2")


WITH_PATHS = {
    "nginx": ACCESS.format("/a") + '192.0.2.1 - - [x] "-" 400 0\n' + ACCESS.format("/b?x=1&y=2"),
    "hosts with no port": each("example.com " + ACCESS),
    "clients' names": ACCESS.replace("192.0.2.1", "a.isp.example").format("/a")
    + ACCESS.replace("192.0.2.1", "b.isp.example").format("/b?x=1&y=2"),
    "referers with no scheme": ACCESS.replace("https://other.example/", "a.example").format("/a")
    + ACCESS.replace("https://other.example/", "b.example").format("/b?x=1&y=2"),
    "haproxy": each(HAPROXY.replace("HEADERS", "")),
    "haproxy with one host": each(HAPROXY.replace("HEADERS", "{{example.com|B/1 (X11)}} ")),
    "uvicorn": each('INFO:     192.0.2.1:5000 - "GET {} HTTP/1.1" 200 OK\n'),
    "iis": "#Software: IIS\n#Fields: date cs-uri-stem cs-uri-query\n2020-01-02 /a -\n"
    "#Fields: cs-uri-query cs-uri-stem\nx=1&y=2 /b\n",
}
WITH_URLS = {
    "apache with hosts": each("example.com:443 " + ACCESS),
    "cloudfront": "#Fields: cs(Host) cs-uri-stem cs-uri-query x-host-header cs-protocol\n"
    "d1.cdn.example\t/a\t-\texample.com\thttps\nd1.cdn.example\t/b\tx=1&y=2\texample.com\thttps\n",
    "w3c with quotes": "#Fields: cs(User-Agent) cs-uri cs-uri-query\n"
    f'"B/1 (""X11""; Linux)" "{A}" ""\n"B/1 (X11)" "{B}" "x=1&y=2"\n',
    "iis with a stray quote": "#Fields: cs(User-Agent) cs-uri-stem cs-uri-query cs-host s-port\n"
    '"B/1 /a - example.com 443\nB/1 /b x=1&y=2 example.com 443\n',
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


@pytest.mark.parametrize(
    ("start", "line"),
    [
        ("#Fields: cs-host s-port cs-uri-stem\n", "{} {} /a\n"),
        ("", "{}:{} " + ACCESS.format("/a")),
    ],
)
def test_each_line_keeps_its_own_host(read, start, line):
    hosts = ("shop.example", 443), ("blog.example", 80), ("localhost", 8443)
    log = start + "".join(line.format(*host) for host in hosts)
    urls = ["https://shop.example/a", "http://blog.example/a", "https://localhost:8443/a"]
    assert read("a.log", log, *BASE) == urls
    assert "http or https; add --base" in read("a.log", log)


@pytest.mark.parametrize(
    ("start", "line"),
    [
        ("", ACCESS.format("/a").replace("\n", ' "HOST"\n')),
        ("", ACCESS.format("/a").replace("\n", " rt=0.1 host=HOST\n")),
        ("", HAPROXY.format("/a").replace("HEADERS", "{HOST|B/1} ")),
        ("", '{"request": {"host": "HOST", "uri": "/a"}}\n'),
        ("Hostname,Page path,Views\n", "HOST,/a,3\n"),
    ],
)
def test_base_never_merges_hosts(read, start, line):
    def log(*hosts):
        return start + "".join(line.replace("HOST", host) for host in hosts)

    assert read("a", log("example.com", "example.com"), *BASE) == [A, A]
    assert "several hosts" in read("a", log("example.com", "blog.example.com"), *BASE)


def test_a_line_whose_fields_do_not_fit_the_header(read, urlreport):
    log = "#Fields: cs(User-Agent) cs-uri-stem sc-status\nB/1 /X11 /c 200\n"
    assert "none of its lines names a URL" in read("a.log", log, *BASE)
    run = urlreport({"a.log": log + "B/1 /a 200\n"}, *BASE)
    assert (run.out.count("Source: "), "1 of its lines name no URL" in run.err) == (1, True)


@pytest.mark.parametrize(
    "line", ["GET {} 200 3 ms\n", "example.com GET {} 200\n", "at=info path={} status=200\n"]
)
def test_a_log_of_another_kind_is_not_taken_for_a_list(read, line):
    assert "in no known format" in read("a.log", each(line), *BASE)
