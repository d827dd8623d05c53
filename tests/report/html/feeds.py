"""A made-up crawl, told to a CrawlReport as the engine tells a real one."""

from scrapy_urlcanon import Normalizer
from scrapy_urlcanon.report.crawl import CrawlReport
from scrapy_urlcanon.report.verdicts import Verdict

SHOP = "https://shop.example"
FROM = "drop from on /item/*"
SETTING = {"site": "shop.example", "path": "/item/*", "param": "from"}
STATS = {
    "urls": 884,
    "valid": 884,
    "filtered": 560,
    "saved": 260,
    "saved/tracking": 200,
    f"saved/{FROM}": 60,
    "postponed": 121,
    "skippable": 100,
    "skippable/new": 1,
    "checks": 3,
    "duplicates": 119,
}
VERDICTS = [
    Verdict(
        "shop.example",
        FROM,
        "confirmed",
        confirmations=12,
        saved=60,
        skippable=100,
        confirming=tuple((f"{SHOP}/item/{n}", f"{SHOP}/item/{n}?from=home") for n in range(3)),
        setting=SETTING,
    ),
    Verdict(
        "shop.example",
        "trailing-slash",
        "refuted",
        refuting=(f"{SHOP}/sale", f"{SHOP}/sale/"),
        differed="text in div.price",
    ),
]


def shop_report(path):
    report = CrawlReport(path, Normalizer())

    def request(url, *notes, same_as=None):
        report.add(url)
        for note in notes:
            report.note(url, *note)
        if notes and notes[-1][0] == "fetched":
            report.answered(url, 200, not same_as, same_as)

    items = [f"{SHOP}/item/{n}" for n in range(200)]
    for item in items:
        request(item, ("fetched", ""))
        request(f"{item}?utm_source=mail", ("dropped", "tracking"))
        request(item)
    for item in items[:100]:
        request(f"{item}#reviews")
    for n, item in enumerate(items[:120]):
        same_as = None if n == 70 else item
        request(f"{item}?from=home", ("postponed", FROM), ("fetched", ""), same_as=same_as)
    for item in items[120:180]:
        request(f"{item}?from=home", ("skipped", FROM))
    request(f"{SHOP}/sale", ("fetched", ""))
    request(f"{SHOP}/sale/", ("skipped", "trailing-slash"), ("fetched", ""))
    request(f"{SHOP}/late?from=home", ("postponed", FROM))
    request(f"{SHOP}/queued")
    report.write("products", STATS, VERDICTS)
    return path
