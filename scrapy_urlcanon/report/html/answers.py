"""What a crawl's downloads brought: new pages, and pages that it had already."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping

from .groups import Groups

#: A download's URL and status, whether it gave a new page, and the earlier URL with its content.
Answer = tuple[str, int, bool, str | None]

_POINTS = 400


class Answers:
    """Reads a crawl's downloads once. ``numbers`` gives a URL's row in the table."""

    def __init__(self, answers: Iterable[Answer], numbers: Mapping[str, int]) -> None:
        self.downloads = self.new = 0
        #: Downloads so far and new pages so far, at even steps, and at the end.
        self.points = [(0, 0)]
        self.same_content = Groups()
        step = 1
        for url, _, is_new, duplicate_of in answers:
            self.downloads += 1
            self.new += is_new
            if duplicate_of and duplicate_of != url:
                self.same_content.add(url, duplicate_of, numbers.get(duplicate_of, 0))
            if self.downloads % step == 0:
                self.points.append((self.downloads, self.new))
            if len(self.points) > 2 * _POINTS:
                self.points, step = self.points[::2], 2 * step
        self.points.append((self.downloads, self.new))

    def downloads_for(self, share: float) -> int:
        """A number of downloads within which the crawl had that share of its new pages."""
        return self.points[bisect_left(self.points, share * self.new, key=lambda p: p[1])][0]
