"""UrlModel: how likely a request is to turn out well, going by the parts of its URL."""

import re
from functools import lru_cache
from math import exp, log, sqrt

from ..url.parts import split_key
from .sample import Sample
from .shapes import pairs_of, segment_shape

_PRIOR = 0.9
_RATE = 1.0
_NEGLIGIBLE = 0.01
_MAX_WEIGHTS = 20_000
_MAX_PARTS = 24
_LONGEST_PART = 60
# This tells /red-lamp from /red_lamp and /red-lamp.html, whatever the words are.
_PUNCTUATION = re.compile(r"[-_+,;]|%20|\.[a-z]{1,5}\Z")


def features_of(sample: Sample) -> list[str]:
    """The parts of a URL, and the little else that is known of it before it is fetched."""
    return [
        sample.kind,
        f"{sample.kind} {sample.twin_chance > 0.5}",
        f"twin {sample.twin_label}",
        f"streak {sample.streak.bit_length()}",
        *_parts_of(sample.url),
    ]


@lru_cache(maxsize=256)  # A request is forecast, and its answer trained on a moment later.
def _parts_of(url: str) -> tuple[str, ...]:
    head, query, _ = split_key(url)
    _, _, _, *segments = head.split("/")
    shapes = list(map(segment_shape, segments[:_MAX_PARTS]))
    folder = "/".join(shapes[:-1])
    return (
        f"{folder}/{sorted(set(_PUNCTUATION.findall(segments[-1])))}"[:200],
        *[f"{at}/{shape}"[:_LONGEST_PART] for at, shape in enumerate(shapes)],
        *_parts_of_query(query),
    )


@lru_cache(maxsize=256)
def _parts_of_query(query: str) -> tuple[str, ...]:
    pairs = pairs_of(query)[:_MAX_PARTS]
    parts = (*[name for name, _ in pairs], *map("=".join, pairs))
    return tuple([part[:_LONGEST_PART] for part in parts])


class UrlModel:
    """A logistic model for one site and one question, trained on each answer as it arrives.

    It starts from ``doubt``, the chance of a "no" by other evidence, and learns what that can't
    tell: say, that every URL with ``action=edit`` gives the same login form.
    """

    def __init__(self) -> None:
        #: For each feature, its weight and the sum of its squared errors.
        self._weights: dict[str, list[float]] = {}

    def chance(self, features: list[str], doubt: float = 0.0) -> float:
        start = min(max(_PRIOR * (1 - doubt), 0.02), _PRIOR)
        weights = self._weights
        total = log(start / (1 - start)) + sum([weights[f][0] for f in features if f in weights])
        return 1 / (1 + exp(-min(max(total, -30), 30)))

    def train(self, features: list[str], answer: float, doubt: float = 0.0) -> None:
        error = answer - self.chance(features, doubt)
        for feature in features if abs(error) > _NEGLIGIBLE else ():
            if feature in self._weights or len(self._weights) < _MAX_WEIGHTS:
                weight = self._weights.setdefault(feature, [0.0, 1.0])
                weight[1] += error * error
                weight[0] += _RATE * error / sqrt(weight[1] * len(features) / 4)
