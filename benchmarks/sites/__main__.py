"""Crawls real web applications with stock Scrapy and with the add-on, and counts their pages."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path
from urllib.parse import urlsplit

from ..processes import ENV, ROOT, serving
from ..settings import BREADTH_FIRST, MODES
from . import chart
from .catalog import SITES
from .results import Crawl

#: "learned" has the default settings, and the rules that urllearn takes from a stock crawl's cache.
SITE_MODES = MODES | {"learned": MODES["default"]}
ROW = "{:<15}{:<8}{:>9}{:>7}{:>9}{:>8}{:>7}{:>6}{:>10}  {}"
HEADINGS = ("site", "mode", "requests", "pages", "distinct", "to 95%", "whole", "lost", "in 1,000")
LEGEND = """
to 95%:   requests until 95% of stock Scrapy's distinct pages are found, over the number of all of them
whole:    requests for each distinct page, over the whole crawl
lost:     distinct pages that stock Scrapy got and this crawl did not, if this crawl ran to its end
in 1,000: distinct pages in the first 1,000 responses, on sites with too many links to finish"""


def pair(text):
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def parse_options():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sites", description=__doc__)
    add = parser.add_argument
    pairs = {"type": pair, "action": "append", "default": []}
    add("names", nargs="*", metavar="NAME", help=f"any of {', '.join(SITES)} (default: all)")
    add("--modes", default=",".join(SITE_MODES), help="default: %(default)s")
    add("--depth-first", action="store_true", help="crawl in Scrapy's default order")
    add("-s", dest="settings", metavar="SETTING=VALUE", help="for each mode in --modes", **pairs)
    add("--url", metavar="NAME=http://127.0.0.1:PORT", help="use a running site", **pairs)
    add(
        "--sites",
        type=Path,
        default=os.environ.get("BENCH_SITES", ROOT.parent / "shared" / "sites"),
        help="the folder of start scripts (default: $BENCH_SITES, or ../shared/sites)",
    )
    add(
        "--out",
        type=Path,
        help="keep each crawl's log, stats and downloads here; stock Scrapy's crawl is "
        "read from here when --modes leaves it out",
    )
    add("--no-crawl", action="store_true", help="only show the crawls that --out holds")
    add("--charts", type=Path, help="write sites.svg and sites-small.svg to this folder")
    options = parser.parse_args()
    options.url, options.modes = dict(options.url), options.modes.split(",")
    unknown = ({*options.names, *options.url} - set(SITES)) | (set(options.modes) - set(SITE_MODES))
    if unknown:
        parser.error(f"no such site or mode: {', '.join(sorted(unknown))}")
    if any(urlsplit(url).hostname != "127.0.0.1" for url in options.url.values()):
        parser.error("--url must name a site on 127.0.0.1")
    return options


def server(name, options):
    """A context manager that gives the site's port, or None if the site can't be started."""
    if name in options.url:
        return nullcontext(urlsplit(options.url[name]).port)
    site = SITES[name]
    for folder in (Path(__file__).parent / "scripts", options.sites):
        if (folder / site.script).exists():
            return serving("sh", folder / site.script, "PORT", env=site.env)
    print(f"Skipped {name}: there is no {options.sites / site.script} (see --sites).")
    return None


def run_crawl(name, port, stem, settings):
    job = json.dumps([name, f"http://127.0.0.1:{port}", str(stem), settings])
    subprocess.run([sys.executable, "-m", "benchmarks.sites.crawl", job], env=ENV, check=True)


def learn_rules(name, port, stem, order):
    """Crawl with stock Scrapy and a cache, and run urllearn on that. Returns the rules file."""
    rules = f"{stem}.rules.json"
    Path(rules).unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as cache, open(f"{stem}.rules.txt", "w") as table:
        caching = {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": cache}
        run_crawl(name, port, f"{stem}.cached", order | caching)
        command = [sys.executable, "-m", "scrapy", "urllearn", cache, "-o", rules]
        subprocess.run(command, env=ENV, check=True, stdout=table)
    return rules


def crawl_site(name, options, folder):
    """The site's crawls by mode. Stock Scrapy's is always there, to compare the others with."""
    order, suffix = ({}, ".depth-first") if options.depth_first else (BREADTH_FIRST, "")
    stems = {mode: folder / f"{name}.{mode}{suffix}" for mode in ["stock", *options.modes]}
    todo = {mode: SITE_MODES[mode] | dict(options.settings) for mode in options.modes}
    if not Path(f"{stems['stock']}.json").exists():
        todo = {"stock": {}} | todo
    if not options.no_crawl:
        if not (running := server(name, options)):
            return {}
        with running as port:
            for mode, settings in todo.items():
                if mode == "learned":
                    settings |= {"URLCANON_RULES_FILE": learn_rules(name, port, stems[mode], order)}
                run_crawl(name, port, stems[mode], order | settings)
    return {mode: Crawl(stem) for mode, stem in stems.items() if Path(f"{stem}.json").exists()}


def print_row(name, mode, crawl, stock):
    most = crawl.cost_of_most(stock) if stock.complete else None
    lost = crawl.lost(stock) if crawl.complete else None
    notes = [f"{crawl.errors} errors in the log"] * bool(crawl.errors)
    notes += [f"lost {url}" for url in (lost or [])[:1]]
    figures = (
        crawl.requests,
        crawl.pages,
        len(crawl.distinct),
        f"{most:.2f}" if most else "-",
        f"{crawl.requests / max(len(crawl.distinct), 1):.2f}",
        "-" if lost is None else len(lost),
        crawl.curve()[:1001][-1] if SITES[name].limit else "-",
    )
    print(ROW.format(name, mode, *figures, "; ".join(notes)).rstrip(), flush=True)


def main():
    options, results = parse_options(), {}
    print(ROW.format(*HEADINGS, "").rstrip(), flush=True)
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.out or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        for name in options.names or SITES:
            crawls = crawl_site(name, options, folder)
            for mode, crawl in crawls.items():
                print_row(name, mode, crawl, crawls["stock"])
                results[name] = crawls
    print(LEGEND)
    if options.charts and results:
        chart.write(options.charts, results)


if __name__ == "__main__":
    main()
