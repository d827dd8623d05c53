"""Takes measurements in fresh processes, so that no cache is warm, and prints them side by side."""

import json
import os
import subprocess
import sys
import tempfile
import time

from . import inputs
from .processes import ENV


class Failed(Exception):
    """A measurement gave no figures."""


def run(*arguments, stdout=subprocess.DEVNULL, status=0):
    """Run ``python -m ARGUMENTS``, and return its wall time and peak memory."""
    command = [sys.executable, "-W", "ignore", "-m", *arguments]
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, env=ENV, stdout=stdout, stderr=errors)
        _, ending, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(ending)
        if process.returncode != status:
            errors.seek(0)
            last_line = errors.read().strip().rpartition("\n")[2]
            raise Failed(f"exit status {process.returncode}. {last_line}")
    return {"s": seconds, "peak MB": usage.ru_maxrss // 1024}


def job(function, *arguments, **keywords):
    """The arguments of ``run`` that call a function of measurements.py."""
    return "benchmarks.measurements", json.dumps([function, arguments, keywords])


def measure(function, *arguments, **keywords):
    """Call a function of measurements.py in a fresh process, and return its figures."""
    with tempfile.TemporaryFile("w+") as output:
        run(*job(function, *arguments, **keywords), stdout=output)
        output.seek(0)
        return json.load(output)


class Bench:
    """What the cases share: the options, a served temporary folder, and the results so far."""

    def __init__(self, options, folder, origin):
        self.options, self.folder, self.origin = options, folder, origin
        self.list = options.lists[0]
        self.ratios, self.failures = {}, 0

    def size(self, usual):
        return max(10, round(usual * self.options.scale))

    def new_path(self, name):
        """A path that doesn't exist yet, in a folder that does."""
        return os.path.join(tempfile.mkdtemp(dir=self.folder), name)

    def url_file(self, size, kind="txt"):
        path = self.folder / f"urls-{size}.{kind}"
        return path if path.exists() else inputs.write(path, inputs.many(self.list, size))

    def site(self, pages, write=inputs.write_site, start="0.html", **shape):
        """Write a site's files, and return its start URL."""
        folder = tempfile.mkdtemp(dir=self.folder)
        write(folder, self.size(pages), **shape)
        return f"{self.origin}/{os.path.basename(folder)}/{start}"

    def link_heavy_site(self):
        return self.options.site or self.site(500, links=200)

    def compare(self, work, runs, rounds=1, charted=False):
        """Print the best round of each run. ``runs`` maps names to functions that return figures.

        The ratio is the first figure of the first run, which is the baseline, over a run's own.
        The chart shows the last run's ratio.
        """
        print(f"\n{work}", flush=True)
        results = {name: [] for name in runs}
        for _ in range(rounds if self.options.scale >= 1 else 1):
            for name, take in runs.items():
                try:
                    results[name].append(take())
                except Failed as error:
                    print(f"  {name} failed: {error}")
                    self.failures += 1
        best = {name: min(found, key=_first) for name, found in results.items() if found}
        baseline = best.get(next(iter(runs)), {})
        for name, figures in best.items():
            ratio = _first(baseline) / _first(figures) if _first(figures) else 0
            cells = "".join(f"{_number(value):>11} {unit}" for unit, value in figures.items())
            print(f"  {name:<42}{f'{ratio:.2f}x' if ratio else '-':>8}{cells}", flush=True)
            if figures.get("distinct") != baseline.get("distinct") and "distinct" in baseline:
                print(f"  {name} failed: it did not get the same pages as the baseline")
                self.failures += 1
            elif charted and ratio and name == list(runs)[-1]:
                self.ratios[work] = ratio


def _first(figures):
    return next(iter(figures.values()), None) or 0


def _number(value):
    if value is None:
        return "no"
    return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"
