import json

import pytest

A = "https://example.com/a"
RECORDS = ("--dedupe", "--records")


def kept(urlreport, tails, *options):
    run = urlreport({"a.txt": "\n".join(A + tail for tail in tails)}, "--dedupe", *options)
    return [line.removeprefix(A) for line in run.out.splitlines()], run.err.splitlines()[-1]


@pytest.mark.parametrize("options", [[], ["--trust-guesses"]])
def test_routes_stay_apart(urlreport, options):
    tails = ["", "#top", "#!/ann", "#!/bob", "#/ann", "?utm_source=x#!/ann"]
    assert kept(urlreport, tails, *options)[0] == ["", "#!/ann", "#!/bob", "#/ann"]


def test_a_generic_session_name_is_a_guess(urlreport):
    one, two = (f"?sid={digit}123456789abcdef0123456789abcdef" for digit in "01")
    tails = [one, two, f"{one}&utm_source=x", "?PHPSESSID=1", "?PHPSESSID=2"]
    assert kept(urlreport, tails) == (
        [one, two, "?PHPSESSID=1"],
        "Kept 3 and removed 2. --trust-guesses would remove 2 more.",
    )
    assert kept(urlreport, tails, "--trust-guesses")[0] == [one]
    assert kept(urlreport, tails, "-s", "URLCANON_DROP_PARAMS=sid")[0] == [one]


def test_whole_rows_keep_their_bytes(urlreport, tmp_path):
    header, first = b"\xef\xbb\xbfName;URL\n", f'"caf\xe9\n=1";{A}\n'.encode("latin-1")
    rest = f"no URL;\nlast;{A}/b\n".encode()
    files = {"a.csv": header + first + f"again;{A}#top\n".encode(), "b.csv": header[3:] + rest}
    assert urlreport(files, *RECORDS, "-o", "out.csv").status == 0
    assert (tmp_path / "out.csv").read_bytes() == header + first + rest


def test_whole_json_records(urlreport):
    items = [{"url": A, "n": 1}, {"url": [A, f"{A}/b"]}, {"n": 3}, {"url": f"{A}/b#top"}]
    for text in ("\n".join(map(json.dumps, items)), json.dumps(items, indent=2)):
        assert list(map(json.loads, urlreport({"a": text}, *RECORDS).out.splitlines())) == items[:3]


@pytest.mark.parametrize(
    ("files", "options", "status", "message"),
    [
        ({"a.csv": f"url\n{A}"}, ["--records"], 2, "--dedupe"),
        ({"a.csv": f"url\n{A}"}, [*RECORDS, "--format", "csv"], 2, "--format"),
        ({"a.csv": f"url\n{A}"}, [*RECORDS, "-o", "out.jsonl"], 1, ".csv or .tsv"),
        ({"a.csv": f"url\n{A}", "b.csv": f"link\n{A}"}, RECORDS, 1, "same format and header"),
        ({"a.txt": A}, RECORDS, 1, "CSV, TSV, JSON and logs"),
    ],
)
def test_records_that_can_not_be_written(urlreport, files, options, status, message):
    run = urlreport(files, *options)
    assert (run.status, run.out, message in run.err) == (status, "", True)
