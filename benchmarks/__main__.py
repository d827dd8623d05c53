"""Runs each piece of work with this add-on and with its peers, one after another."""

import argparse
import compileall
import sys
import tempfile
from pathlib import Path

from . import chart
from .bench import Bench
from .cases import CASES, MILLION
from .processes import ROOT, serving


def parse_options():
    listing = "\n".join(f"  {name:<20}{case.__doc__}" for name, case in CASES.items())
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog=f"cases:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help="the cases to run (default: all)")
    add("--scale", type=float, default=1, help="multiply every size by this")
    add("--quick", action="store_const", dest="scale", const=0.01, help="the same as --scale 0.01")
    add("--lists", nargs="+", default=["made-up"], help="files of URLs; the first feeds large runs")
    add("--site", help="the start URL of a link-heavy site on 127.0.0.1")
    add("--urls", type=int, default=MILLION, help="the larger size of one-site and many-sites")
    add("--full", action="store_true", help="also filter and report on ten million URLs")
    add("--chart", type=Path, help="write the ratios to this SVG file")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(sorted(unknown))} (see --help)")
    if options.site and not options.site.startswith("http://127.0.0.1:"):
        parser.error("--site must start with http://127.0.0.1:")
    return options


def main():
    options = parse_options()
    # pip has compiled the peers, and an editable install leaves ours as source.
    compileall.compile_dir(ROOT / "scrapy_urlcanon", quiet=1)
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(sys.executable, "-m", "benchmarks.server", "PORT", folder) as port,
    ):
        bench = Bench(options, Path(folder), f"http://127.0.0.1:{port}")
        for name in options.cases or CASES:
            CASES[name](bench)
    if options.chart and bench.ratios:
        options.chart.write_text(chart.svg(bench.ratios))
    if bench.failures:
        sys.exit(f"Measurements that failed: {bench.failures}")


if __name__ == "__main__":
    main()
