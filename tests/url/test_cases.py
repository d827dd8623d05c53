import csv
import json
from pathlib import Path

import pytest

from scrapy_urlcanon import URL, InvalidURL, Normalizer, clean, normalize
from scrapy_urlcanon.url import builtin as rules

CASES = Path(__file__).parent / "cases"
FORMS = [json.loads(line) for line in (CASES / "forms.jsonl").read_text("utf-8").splitlines()]
PAIRS = list(csv.reader((CASES / "pairs.tsv").read_text("utf-8").splitlines(), delimiter="\t"))[1:]


@pytest.mark.parametrize("case", FORMS, ids=lambda case: case["source"])
def test_forms(case):
    url = URL(case["source"])
    assert {name: getattr(url, name) for name in case} == case
    assert (url.isValid(), url.getCanonicalized()) == (case["valid"], case["canonical"])
    if case["cleaned"] is None:
        for function in (clean, normalize):
            with pytest.raises(InvalidURL, match=url.error):
                function(case["source"])
    else:
        assert clean(case["source"]) == case["cleaned"]
        assert normalize(case["source"]) == case["normalized"]


@pytest.mark.parametrize(("relation", "a", "b"), PAIRS)
def test_pairs(relation, a, b):
    assert (normalize(a, guesses=False) == normalize(b, guesses=False)) == (relation == "sure")
    assert (normalize(a) == normalize(b)) == (relation != "apart")


@pytest.mark.parametrize("rule", rules.RULES.values(), ids=lambda rule: rule.name)
def test_each_rule_does_what_its_example_says(rule):
    on = Normalizer(drop_params=["sort"])
    off = Normalizer(drop_params=["sort"], disabled_rules=[rule.name])
    if rule.name in ("www", "https"):
        assert rules.use_https(rules.drop_www(rule.before)) == rules.use_https(rule.after)
        assert on.normalize(rule.before) == rule.before
        return
    form = "cleaned" if rule.cleans else "normalized"
    assert getattr(URL(rule.before, on), form) == rule.after
    assert getattr(URL(rule.before, off), form) != rule.after
    assert rule.name in [getattr(one, "kind", one) for one in on.applied(rule.before)]


@pytest.mark.parametrize(
    ("source", "normalized"),
    [
        ("/?topic=5;PHPSESSID=1f", "/?topic=5"),
        ("/?PHPSESSID=1f;topic=5", "/?topic=5"),
        ("/?a=1;PHPSESSID=1f;b=2", "/?a=1%3Bb%3D2"),
        ("/?action=x;UTM_Source=y;all", "/?action=x%3Ball"),
        ("/a.jsp;v=1;JSESSIONID=x;w=2", "/a.jsp;v=1;w=2"),
        ("/a/..;jsessionid=x", "/"),
        ("/d/index.jsp;jsessionid=x", "/d/"),
        ("/?ASPSESSIONIDQQGG=ABC&osCsid=1", "/"),
        ("/?CFID=1&CFTOKEN=2", "/"),
        ("/?cfid=1", "/?cfid=1"),
        ("/?sid=507f1f77bcf86cd799439011", "/?sid=507f1f77bcf86cd799439011"),
        ("/?source=a&ref=b", "/?ref=b&source=a"),
        ("/?next=%2F%3Futm_source%3Dx", "/?next=%2F%3Futm_source%3Dx"),
        ("/?a1=1&a=2&a-=3", "/?a=2&a-=3&a1=1"),
        ("/?tagged=tomcat%3Bjsessionid", "/?tagged=tomcat%3Bjsessionid"),
        ("/tagged.x/tomcat.x;jsessionid", "/tagged.x/tomcat.x;jsessionid"),
        ("/?q=how+to;jsessionid=1", "/?q=how+to%3Bjsessionid%3D1"),
        ("/?u=%2Fp%3Bjsessionid%3DA%3Fid%3D1", "/?u=%2Fp%3Bjsessionid%3DA%3Fid%3D1"),
        ("/cart.do;jsessionid=AB&id=1", "/cart.do;jsessionid=AB&id=1"),
        ("/?utm_source=feed?id=1", "/?utm_source=feed%3Fid%3D1"),
        ("/?utm_term=why?", "/"),
        ("/%%36%31.x", "/%2561.x"),
        ("/?utm_x=1&utm_y=2&UTM_Zone=3&utm_id=4", "/?UTM_Zone=3&utm_x=1&utm_y=2"),
        ("/?mtm_cid=1&pk_source=2&pk_id=3", "/?pk_id=3"),
        ("/app/(S(lit3py55t21z5v55vlm25s55))/a.aspx", "/app/a.aspx"),
        ("/(X(1)S(lit3py55))/?AspxAutoDetectCookieSupport=1", "/"),
        ("/(film)/a.html", "/(film)/a.html"),
        ("/a\\b.html", "/a/b.html"),
        ("/%2E%CC%81.x", "/.%CC%81.x"),
    ],
)
def test_normalized(source, normalized):
    assert normalize("http://h.test" + source) == "http://h.test" + normalized


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("/a", "no scheme and no host"),
        ("hello", "no scheme and no host"),
        ("../a", "no host"),
        ("http://ann:secret@exa mple.com/", "forbidden character"),
        ("http://ann:secret/", "port"),
        ("http://host;jsessionid=1F", "forbidden character"),
        ("http://a,example/", "forbidden character"),
        ("http://*.example/", "forbidden character"),
        ('http://"a.example"/', "forbidden character"),
        ("http://a..example/", "a dot with no name"),
        ("http://.example/", "a dot with no name"),
        (float("nan"), "str"),
        ("http://[::g]/", "IPv6"),
        ("http://1.2.3.4.5/", "IPv4"),
        ("http://h/\ud800", "Unicode"),
        ("http://h/#\ud800", "Unicode"),
        ("http://" + "é" * 2000, "host is too long"),
        (None, "str"),
        (b"http://h/", "str"),
    ],
)
def test_errors_name_the_cause_and_no_password(text, cause):
    for function in (clean, normalize):
        with pytest.raises(ValueError, match=cause) as error:
            function(text)
        assert "secret" not in str(error.value)
        assert function(text, errors="coerce") is None
    assert cause in URL(text).error


def test_coerce_changes_nothing_for_a_good_url():
    assert clean("H.test/a", errors="coerce") == "http://h.test/a"
    assert normalize("H.test/a", guesses=False, errors="coerce") == "http://h.test/a"
    with pytest.raises(ValueError, match="'coerce'"):
        normalize("h.test", errors="coerse")
