"""Saving a rules file that others have changed since it was read."""

import json
import multiprocessing
import os
import subprocess
import sys

import pytest

from scrapy_urlcanon import Rule
from scrapy_urlcanon.url.rulesfile import Entry, RulesFile

REFUTED = {"refuted": "2030-01-01", "refuted_until": "2030-01-31", "example": ["a", "b"]}
CONFIRMED = {"confirmations": 9, "example": ["c", "d"]}


def written(name, **fields):
    return {"site": "h.test", "param": name, **fields}


def rule(name):
    return Rule.from_json(written(name))


def read(path):
    return RulesFile(path, must_exist=False)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rules.json"


@pytest.mark.parametrize(
    ("before", "ours", "theirs", "after"),
    [
        (None, {"saved": 1}, None, {"saved": 1}),
        (None, None, {"saved": 1}, {"saved": 1}),
        ({}, {"saved": 1}, None, None),
        ({}, {"saved": 1}, {"note": "mine"}, {"saved": 1, "note": "mine"}),
        ({"pinned": True}, {"pinned": True, "saved": 1}, {}, {"saved": 1}),
        (None, {"origin": "learned", "reviewed": False}, {"enabled": False}, {"enabled": False}),
        ({}, {"confirmations": 9}, {"confirmations": 4}, {"confirmations": 9}),
        ({}, REFUTED, CONFIRMED, CONFIRMED | REFUTED),
        ({}, CONFIRMED, REFUTED, CONFIRMED | REFUTED),
        (REFUTED, {}, REFUTED | {"note": "mine"}, {"note": "mine"}),
        (REFUTED, REFUTED | {"saved": 1}, {}, {"saved": 1}),
        (REFUTED, {}, REFUTED | {"refuted": "2030-01-09"}, REFUTED | {"refuted": "2030-01-09"}),
    ],
)
def test_both_sides_change_one_rule(path, before, ours, theirs, after):
    def write(fields):
        path.write_text(json.dumps([] if fields is None else [written("a", **fields)]))

    write(before)
    file = read(path)
    file.entries = {} if ours is None else {rule("a"): Entry(**ours)}
    write(theirs)
    for _ in range(2):
        file.save()
        assert read(path).entries == ({} if after is None else {rule("a"): Entry(**after)})


def test_their_order_notes_and_noise_stay(path):
    noise = {"h.test": ["gone", "kept"]}
    path.write_text(json.dumps({"rules": [written("a"), written("b")], "noise": noise}))
    file = read(path)
    file.entries[rule("ours")] = Entry()
    file.noise["h.test"].append("ours")
    theirs = {"format": 3, "note": "mine", "rules": [written(name) for name in "cba"]}
    path.write_text(json.dumps(theirs | {"noise": {"h.test": ["kept", "theirs"], "g.test": ["x"]}}))
    file.save()
    theirs["rules"].append(written("ours"))
    theirs["noise"] = {"h.test": ["kept", "theirs", "ours"], "g.test": ["x"]}
    assert json.loads(path.read_text()) == theirs


@pytest.mark.parametrize("how", [os.unlink, lambda path: os.truncate(path, 0)])
def test_a_file_that_an_editor_is_just_replacing_loses_no_rule(path, how):
    path.write_text(json.dumps([written("a")]))
    file = read(path)
    how(path)
    file.save()
    assert list(read(path).entries) == [rule("a")]


def test_a_half_edited_file_is_left_alone_and_our_rules_go_beside_it(path):
    file = read(path)
    file.entries[rule("a")] = Entry()
    path.write_text('[{"site": ')
    with pytest.raises(OSError, match=r"line 1.*left as it is.*rules\.json\.unsaved"):
        file.save()
    assert path.read_text() == '[{"site": '
    assert read(f"{path}.unsaved").entries == file.entries


def test_a_lock_that_a_dead_process_left_is_broken(path):
    script = (
        "import filelock, os, sys\n"
        "with filelock.SoftFileLease(sys.argv[1], lease_duration=10): os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, f"{path}.lock"], check=True)
    assert os.path.exists(f"{path}.lock")
    read(path).save()
    assert list(path.parent.iterdir()) == [path]


def _save_rules(path, worker, barrier):
    for n in range(10):
        file = read(path)
        file.entries[rule(f"{worker}{'x' * n}")] = Entry()
        barrier.wait(60)
        file.save()


def test_processes_that_save_at_once_keep_each_others_rules(path):
    context = multiprocessing.get_context("spawn")
    barrier = context.Barrier(3)
    workers = [context.Process(target=_save_rules, args=(path, name, barrier)) for name in "abc"]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert len(read(path).entries) == 30
