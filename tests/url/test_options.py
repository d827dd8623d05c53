import pytest

from scrapy_urlcanon import Normalizer

SORT = {"drop_params": ["sort"]}


@pytest.mark.parametrize(
    ("options", "source", "normalized"),
    [
        ({"drop_params": "s*t, f[x]"}, "/?sort=1&f[x]=2&fx=3", "/?fx=3"),
        ({"drop_params": ["*"], "keep_params": ["id"]}, "/?a=1&id=2", "/?id=2"),
        ({"keep_params": ["utm_id"]}, "/?utm_id=1&utm_term=2", "/?utm_id=1"),
        ({"index_files": ["default.asp*"]}, "/default.aspx", "/"),
        ({"index_files": ["default.asp*"]}, "/index.html", "/index.html"),
        ({"index_files": "*"}, "/index.xml", "/"),
        ({"index_files": "*"}, "/a.xml", "/a.xml"),
        ({"keep_fragments": True}, "/#a b", "/#a%20b"),
        ({"keep_fragments": "routes"}, "/#!a", "/#!a"),
        ({"keep_fragments": "routes"}, "/#a", "/"),
        ({"disabled_rules": ["sort-query"]}, "/?b&utm_a=1&a=%20", "/?b&a=%20"),
    ],
)
def test_options(options, source, normalized):
    assert Normalizer(**options).normalize("http://h" + source) == "http://h" + normalized


@pytest.mark.parametrize(
    ("sites", "covered", "others"),
    [
        ({"Example.co.uk": SORT}, ["example.co.uk/", "a.b.example.co.uk:81/"], ["xexample.co.uk/"]),
        (
            {"shop.example.com": SORT},
            ["shop.example.com/"],
            ["example.com/", "a.shop.example.com/"],
        ),
        ({"github.io": SORT}, ["github.io/"], ["ann.github.io/"]),
        ({"shop.test": SORT}, ["shop.test/", "www.shop.test/"], ["other.test/"]),
        ({"bücher.example": SORT}, ["xn--bcher-kva.example/"], []),
        ({"127.0.0.1:81": SORT}, ["127.0.0.1:81/"], ["127.0.0.1:82/"]),
        ({"h.com/forum/": SORT}, ["h.com/forum/", "h.com/forum/a/"], ["h.com/forums/", "h.com/"]),
        ({"h.com": {"path": "/*.php", **SORT}}, ["h.com/a/b.php", "h.com/index.php"], ["h.com/"]),
    ],
)
def test_sites(sites, covered, others):
    normalizer = Normalizer(drop_params=["x"], sites=sites)
    for url in covered + others:
        query = "" if url in covered else "?sort=1"
        assert normalizer.normalize(f"http://{url}?sort=1&x=1") == f"http://{url}{query}"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"drop_param": ["a"]}, "'drop_params'"),
        ({"disabled_rules": ["trailing_slash"]}, "'trailing-slash'"),
        ({"keep_fragments": "route"}, "'routes'"),
        ({"guesses": "sometimes"}, "verify, trust, off"),
        ({"drop_params": "sort,page=1"}, "Write 'page'"),
        ({"keep_params": ["?page"]}, "Write 'page'"),
        ({"rule": []}, "'rules'"),
        ({"drop_params": 5}, "list of names"),
        ({"sites": ["h.com"]}, "dict of hosts"),
        ({"sites": {"h.com": ["sort"]}}, "dict of options"),
        ({"sites": {"*.h.com": SORT}}, "registered domain"),
        ({"sites": {"h.com": {"dropparams": []}}}, "drop_params"),
    ],
)
def test_wrong_options(options, message):
    with pytest.raises(ValueError, match=message):
        Normalizer(**options)
