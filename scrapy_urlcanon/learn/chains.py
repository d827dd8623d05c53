"""Chains: the callbacks that send themselves one request after another, never two at once."""

from ..store.recent import Recent
from .requests import Requests
from .sample import Gain, Sample

#: After this many pages in a row that added nothing, a chain may be a pager past its end.
_LONGEST_CHAIN = 12


class Chains:
    """A callback may ask for ``/job/7/status`` again, until "pending" turns into the result.

    Such answers look like duplicates, and yet each is the only way to an item that may expire.
    """

    def __init__(self) -> None:
        #: For each callback, whether it makes chains. Once False, it stays so.
        self._makes_chains: Recent[str, bool] = Recent(100)

    def take(self, sample: Sample, requests: Requests) -> None:
        """Take a sample that has ended, and the requests that its callback gave."""
        is_step = requests.to_itself == 1 and not sample.items and sample.gain is not Gain.NEW
        if requests.to_itself > 1:
            self._makes_chains.put(sample.receiver, False)
        elif is_step and self._makes_chains.get(sample.receiver) is None:
            self._makes_chains.put(sample.receiver, True)

    def includes(self, sample: Sample) -> bool:
        return bool(self._makes_chains.get(sample.receiver)) and sample.streak < _LONGEST_CHAIN
