"""What one spelling answered."""

from typing import Any, NamedTuple

from .look import Look


class Page(NamedTuple):
    #: After the sure rules.
    url: str
    #: A digest of the body; "" where the URL is gone or redirects elsewhere.
    body: str = ""
    depth: int = 0
    #: Only where rules are learned or checked.
    look: Look | None = None

    @classmethod
    def stored(cls, fields: Any) -> "Page":
        """From the plain values that a store gives back."""
        url, body, depth, look = fields
        return cls(url, body, depth, look and Look(*look))

    def plain(self) -> tuple[object, ...]:
        return self.url, self.body, self.depth, self.look and tuple(self.look)
