"""``scrapy urlcompare``. Every ``scrapy`` call imports this module, so it stays light."""

import sys
from argparse import ArgumentParser, Namespace

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError

ONE_PAGE, TWO_PAGES, WRONG_USAGE = 0, 1, 2


class Command(ScrapyCommand):
    """Says whether two URLs are one page under the project's rules. It sends no request."""

    requires_crawler_process = False

    def syntax(self) -> str:
        return "[options] URL URL"

    def short_desc(self) -> str:
        return "Say whether two URLs are one page, and by which rules"

    def long_desc(self) -> str:
        return (
            "Say whether two URLs are one page under the project's URLCANON_* rules, and by which."
            " Put each URL in quotes. The exit status is 0 for one page, 1 for two pages and 2 for"
            " wrong usage."
        )

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--no-guesses",
            action="store_true",
            help="count URLs as two pages if only a guess joins them",
        )

    def run(self, args: list[str], opts: Namespace) -> None:
        from ..crawl.settings import Config
        from ..report.pipe import until_pipe_closes
        from ..url.comparison import compare
        from ..url.display import printable
        from ..url.options import OptionError
        from ..url.parts import InvalidURL

        urls = [arg for arg in args if arg != "--"]
        if unknown := [arg for arg in urls if arg.startswith("-")]:
            raise UsageError(f"unknown option {printable(unknown[0])}")
        if len(urls) != 2:
            raise UsageError("give two URLs, each in quotes")
        assert self.settings is not None
        try:
            normalizer = Config(self.settings).report_normalizer()
            comparison = compare(normalizer, urls[0], urls[1], guesses=not opts.no_guesses)
        except (OptionError, InvalidURL) as error:
            print(printable(str(error)), file=sys.stderr)
            self.exitcode = WRONG_USAGE
            return
        with until_pipe_closes():
            print("\n".join(map(printable, comparison.lines)))
        self.exitcode = ONE_PAGE if comparison.same else TWO_PAGES
