"""Runs each piece of work with this add-on and with its peers, one after another."""

import argparse
import compileall
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from . import chart, inputs

ADDON = {"ADDONS": {"scrapy_urlcanon.Addon": 500}}
DISCARDER = {"ADDONS": {"duplicate_url_discarder.Addon": 600}, "DUD_ATTRIBUTES_PER_ITEM": {}}
FINGERPRINTER = {"REQUEST_FINGERPRINTER_CLASS": "benchmarks.cases.ByLanguage"}
REPORT = [sys.executable, "-m", "scrapy", "urlreport"]
MILLION = 1_000_000


def measure(name, *arguments):
    command = [
        sys.executable,
        "-W",
        "ignore",
        "-m",
        "benchmarks.cases",
        json.dumps([name, arguments]),
    ]
    return json.loads(subprocess.check_output(command))


def timed(*command):
    """Seconds of wall time, and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / 1024


@contextmanager
def serving(*command):
    """Run a server on a free loopback port, which stands for PORT in the command."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [str(port) if word == "PORT" else word for word in command]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            time.sleep(1)
            yield port
        finally:
            process.terminate()


class Bench:
    def __init__(self, options, folder, local):
        self.lists, self.list, self.full = options.lists, options.lists[0], options.full
        self.folder, self.local = folder, local
        self.site = options.site or f"{local}/linked/0.html"
        self.ratios = {}
        inputs.write_site(folder / "linked", 500, 200)
        inputs.write_site(folder / "text", 2000, 0, paragraphs=300)
        inputs.write_site(folder / "tree", 3000, 0)
        inputs.write_site(folder / "queries", 3000, 0, "?lang=en&view=full")

    def compare(self, work, unit, runs, rounds=1, charted=True):
        """``runs`` maps names to measurements: the baseline first, ours last. Shows each one's best."""
        results = [[run() for run in runs.values()] for _ in range(rounds)]
        best = [min(column) for column in zip(*results, strict=True)]
        print(f"{work} ({unit})")
        for name, value in zip(runs, best, strict=True):
            print(f"  {name:<44}{value:>10.2f}{best[0] / value:>8.2f}x", flush=True)
        if charted:
            self.ratios[work] = best[0] / best[-1]

    def library(self):
        names = [
            "w3lib.url.canonicalize_url",
            "url_normalize.url_normalize",
            "courlan.normalize_url",
        ]
        names += ["ada_url.normalize_url", "scrapy_urlcanon.normalize"]
        for path in self.lists:
            runs = {
                name: lambda name=name, path=path: measure("function", name, path) for name in names
            }
            self.compare(f"normalize, {Path(path).name}", "µs a URL", runs, 3)

    def _setups(self, case, setups, size):
        return {name: lambda s=s: measure(case, s, self.list, size) for name, s in setups.items()}

    def seen(self):
        setups = {"RFPDupeFilter": {}, "duplicate-url-discarder": DISCARDER, "ours": ADDON}
        self.compare(
            "request_seen, a million new URLs",
            "µs a URL",
            self._setups("request_seen", setups, MILLION),
        )

    def memory(self):
        for size in (MILLION, 10 * MILLION)[: 1 + self.full]:
            runs = self._setups("memory", {"RFPDupeFilter": {}, "ours": ADDON}, size)
            self.compare(f"memory, {size:,} URLs", "bytes a URL", runs)

    def _crawls(self, url, setups, figure=0):
        pages = set()

        def run(settings, *extractor):
            result = measure("crawl", settings, url, *extractor)
            if settings is not DISCARDER:
                pages.add(result[2])
                assert max(pages) - min(pages) <= 2, pages
            return result[figure]

        return {name: lambda setup=setup: run(*setup) for name, setup in setups.items()}

    def crawl(self):
        setups = {"stock Scrapy": [{}], "duplicate-url-discarder": [DISCARDER]}
        setups |= {
            'ours, URLCANON_LEARN="apply"': [ADDON | {"URLCANON_LEARN": "apply"}],
            "ours": [ADDON],
        }
        self.compare(
            "link-heavy crawl, add-on alone", "CPU seconds", self._crawls(self.site, setups), 2
        )
        fast = {"stock Scrapy": [{}], "ours": [ADDON, "scrapy_urlcanon"]}
        self.compare(
            "link-heavy crawl, with our extractor", "CPU seconds", self._crawls(self.site, fast), 2
        )
        runs = self._crawls(self.site, setups | {"ours, with our extractor": fast["ours"]}, 3)
        self.compare("link-heavy crawl, peak memory", "MB", runs, charted=False)
        plain = {
            "stock Scrapy": [{}, "scrapy.linkextractors", False],
            "ours": [ADDON, "scrapy.linkextractors", False],
        }
        runs = self._crawls(
            self.site, plain | {"ours, with our extractor": [ADDON, "scrapy_urlcanon", False]}
        )
        self.compare("link-heavy crawl, no CrawlSpider", "CPU seconds", runs, 2, charted=False)
        runs = self._crawls(f"{self.local}/tree/0.html", plain)
        self.compare(
            "no duplicate links, tiny pages, no CrawlSpider", "CPU seconds", runs, 5, charted=False
        )
        del setups["duplicate-url-discarder"]
        for site, work in (
            ("text", "no duplicate links, 20 KB pages"),
            ("tree", "no duplicate links, tiny pages"),
            ("queries", "the same, each URL with a query"),
        ):
            runs = self._crawls(f"{self.local}/{site}/0.html", setups)
            self.compare(work, "CPU seconds", runs, 5, charted=site != "queries")

    def _file(self, name, size):
        return inputs.write(self.folder / name, inputs.many(self.list, size))

    def report(self):
        path = self._file("million.txt", MILLION)
        commands = {
            "w3lib and Counter": [sys.executable, "-m", "benchmarks.baseline_report"],
            "ours": REPORT,
        }
        runs = {
            name: lambda command=command: timed(*command, path)[0]
            for name, command in commands.items()
        }
        self.compare("urlreport, a million lines", "seconds", runs, 2)
        for size in (MILLION, 10 * MILLION)[: 1 + self.full]:
            print(
                "  {:,} lines: {:.1f} s, {:.0f} MB".format(
                    size, *timed(*REPORT, self._file("all.txt", size))
                )
            )

    def formats(self):
        for size in (1000, MILLION):
            print(f"urlreport, {size:,} URLs")
            plain = self._file("urls.txt", size)
            ways = {
                "--explain": [plain, "--explain"],
                "text": [plain],
                "--dedupe": [plain, "--dedupe"],
            }
            ways |= {f"to {kind}": [plain, "--format", kind] for kind in ("csv", "jsonl", "html")}
            kinds = ("txt.gz", "csv", "jsonl", "json", "xml")
            ways |= {f"from {kind}": [self._file(f"urls.{kind}", size)] for kind in kinds}
            for name, arguments in ways.items():
                print(
                    "  {:<14}{:>7.2f} s{:>6.0f} MB".format(name, *timed(*REPORT, *arguments)),
                    flush=True,
                )

    def paths(self):
        hosts = list(
            dict.fromkeys(
                url.split("/")[2].lower() for url in inputs.read(self.list)[:20_000] if "//" in url
            )
        )
        sites = {host: {"drop_params": ["sort", f"p{n}"]} for n, host in enumerate(hosts[:1000])}
        accents = ("e", "é")
        calls = {
            "canonicalize_url": ["w3lib.url.canonicalize_url", self.list],
            "URL, and sorting": ["scrapy_urlcanon.URL", self.list],
            "normalize, 1,000 per-site rules": [
                "scrapy_urlcanon.Normalizer",
                self.list,
                None,
                {"sites": sites},
            ],
        }
        runs = {name: lambda call=call: measure("function", *call) for name, call in calls.items()}
        self.compare("other library paths", "µs a URL", runs, charted=False)
        names = ("w3lib.url.canonicalize_url", "scrapy_urlcanon.normalize")
        runs = {
            name: lambda name=name: measure("function", name, self.list, accents) for name in names
        }
        self.compare("non-ASCII URLs: é for each e after the host", "µs a URL", runs, charted=False)
        for name, extra in (
            ("JOBDIR", lambda: {"JOBDIR": tempfile.mkdtemp(dir=self.folder)}),
            ("a custom fingerprinter", FINGERPRINTER.copy),
        ):
            runs = self._setups(
                "request_seen", {"RFPDupeFilter": extra(), "ours": ADDON | extra()}, 200_000
            )
            self.compare(f"request_seen with {name}", "µs a URL", runs, charted=False)
        setups = {"stock Scrapy": [FINGERPRINTER], "ours": [ADDON | FINGERPRINTER]}
        runs = self._crawls(self.site, setups)
        self.compare("link-heavy crawl, custom fingerprinter", "CPU seconds", runs, charted=False)

    def redis(self):
        if not shutil.which("redis-server"):
            return print("Skipped the Redis benchmarks: no redis-server.")
        with serving("redis-server", "--bind", "127.0.0.1", "--port", "PORT", "--save", "") as port:
            shared = {
                "SCHEDULER": "scrapy_redis.scheduler.Scheduler",
                "REDIS_URL": f"redis://127.0.0.1:{port}",
            }
            theirs, ours = (
                shared | {"DUPEFILTER_CLASS": "scrapy_redis.dupefilter.RFPDupeFilter"},
                shared | ADDON,
            )
            setups = {
                "scrapy-redis": [theirs],
                "ours, with our extractor": [ours, "scrapy_urlcanon"],
                "ours": [ours],
            }
            self.compare(
                "link-heavy crawl on Redis", "seconds", self._crawls(self.site, setups, figure=1), 2
            )
            runs = self._setups("memory", {"scrapy-redis": theirs, "ours": ours}, MILLION)
            self.compare("Redis memory, a million URLs", "bytes a URL", runs)


def main():
    parts = ["library", "seen", "memory", "crawl", "report", "formats", "paths", "redis"]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument(
        "--lists",
        nargs="+",
        default=["made-up"],
        help="files of URLs; the first feeds the large runs",
    )
    parser.add_argument("--site", help="the start URL of a link-heavy site on this machine")
    parser.add_argument("--full", action="store_true", help="also measure ten million URLs")
    parser.add_argument("--chart", type=Path, help="write the ratios to this SVG file")
    options = parser.parse_args()
    # pip has compiled the peers, and an editable install leaves ours as source.
    compileall.compile_dir(Path(__file__).parent.parent / "scrapy_urlcanon", quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "http.server", "PORT", "-b", "127.0.0.1", "-d", folder]
        with serving(*command) as port:
            bench = Bench(options, Path(folder), f"http://127.0.0.1:{port}")
            for part in options.only:
                getattr(bench, part)()
    if options.chart:
        options.chart.write_text(chart.svg(bench.ratios))


if __name__ == "__main__":
    main()
