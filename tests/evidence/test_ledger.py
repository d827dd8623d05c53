from scrapy_urlcanon.evidence import ledger as module
from scrapy_urlcanon.evidence.ledger import Ledger, Trial
from scrapy_urlcanon.store.store import LocalStore

from ..store.test_stores import CODEC

PAIR = "http://h/a", "http://h/a/"


def test_a_guess_takes_three_different_pages():
    ledger = Ledger(LocalStore(CODEC))
    states = [ledger.confirm("h", "www", page, PAIR).state for page in "aabbc"]
    assert states == ["open"] * 4 + ["confirmed"]


def test_many_sites_take_bounded_memory_and_no_refutation_is_forgotten(monkeypatch):
    monkeypatch.setattr(module, "_MAX_SITES", 50)
    monkeypatch.setattr(module, "_MAX_OPEN", 50)
    monkeypatch.setattr(module, "_MAX_REFUTED", 50)
    ledger = Ledger(LocalStore(CODEC))
    for site in map(str, range(1000)):
        ledger.refute(site, "https", PAIR)
        ledger.confirm(site, "nfc", "a", PAIR)
        for page in "abc":
            ledger.confirm(site, "www", page, PAIR)
    assert len(list(ledger.dump())) <= 200
    assert ledger.confirm("500", "https", "a", PAIR) is None


def test_the_share_of_checks_falls_and_never_ends():
    trial, checks = Trial("h", "www"), [0] * 4
    for drop in range(40_000):
        if trial.count_drop():
            trial.count_check()
            checks[drop // 10_000] += 1
    assert checks == sorted(checks, reverse=True) and 5 < checks[-1] < checks[0] < 100
