import pytest


@pytest.fixture
def server(tmp_path):
    from ...redis_server import Server  # It skips the test where the "redis" extra is missing.

    with Server(tmp_path) as server:
        yield server
