import gc
import os
import random

import pytest

from .harness import Site


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Two for each core, since the tests spend half their time waiting for timers and servers."""
    return min(2 * (os.cpu_count() or 1), 8)


def pytest_collection_finish():
    """The garbage collector would otherwise visit every module and test many times in each crawl."""
    gc.freeze()
    gc.set_threshold(10_000)


@pytest.fixture(autouse=True)
def _seeded():
    """A crawl picks its checks at random. ``TEST_SEED=7 make test`` has it pick others."""
    random.seed(os.environ.get("TEST_SEED", "0"))


@pytest.fixture
def serve():
    sites = []

    def start(routes):
        sites.append(Site(routes))
        return sites[-1]

    yield start
    for site in sites:
        site.close()
