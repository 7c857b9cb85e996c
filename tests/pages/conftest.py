"""Tabs without a browser."""

import pytest

from mlcore.runs.jobs.queue import Queue
from mlcore.runs.storage.store import Store
from pages.state import address
from pages.state.visit import Visit


class Server:
    def __init__(self, home, quota=None):
        self.home = home
        self.restart(quota)

    def restart(self, quota=None):
        self.store = Store(self.home, Queue(slots=2), quota)

    def tab(self, query=(), owner="ann"):
        address.arrive(visit := Visit(self.store, owner), dict(query))
        visit.pace = "Fastest"
        return visit

    def reload(self, visit):
        """Restart the server too, so that nothing can come from memory."""
        query = address.query(visit)
        self.restart()
        again = self.tab(query, visit.owner)
        assert (again.messages, address.query(again)) == ([], query)
        return again


@pytest.fixture
def server(tmp_path):
    return Server(tmp_path)
