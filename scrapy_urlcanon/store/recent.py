"""A map that forgets."""

from collections.abc import Iterator
from typing import Generic, TypeVar

_K = TypeVar("_K")
_V = TypeVar("_V")


class Recent(Generic[_K, _V]):
    """Keeps at least the ``size`` entries last used, and at most twice as many."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._young: dict[_K, _V] = {}
        self._old: dict[_K, _V] = {}

    def get(self, key: _K) -> _V | None:
        value = self._young.get(key)
        if value is None and (value := self._old.pop(key, None)) is not None:
            self.put(key, value)
        return value

    def put(self, key: _K, value: _V) -> None:
        if len(self._young) >= self._size:
            self._old, self._young = self._young, {}
        self._young[key] = value

    def pop(self, key: _K) -> None:
        self._young.pop(key, None)
        self._old.pop(key, None)

    def items(self) -> Iterator[tuple[_K, _V]]:
        return iter({**self._old, **self._young}.items())
