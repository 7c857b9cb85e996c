"""Tabs without a browser."""

import pytest

from mlcore.runs.jobs.queue import Queue
from mlcore.runs.storage.gate import Gate
from mlcore.runs.storage.store import Store
from pages.state import address
from pages.state.visit import Visit
from tests.pages.acts import draw


class Server:
    def __init__(self, home, quota=None):
        self.home = home
        self.restart(quota)

    def restart(self, quota=None):
        self.store = Store(self.home, Queue(slots=2), quota)

    def tab(self, query=(), owner="ann"):
        address.arrive(visit := Visit(Gate(self.store, owner)), dict(query))
        visit.pace = "Fastest"
        return draw(visit)

    def duplicate(self, visit):
        return self.tab(address.query(draw(visit)), visit.owner)

    def reload(self, visit):
        """Restart the server too, so that nothing can come from memory."""
        query = address.query(draw(visit))
        self.restart()
        again = self.tab(query, visit.owner)
        assert (again.errors, again.notices, address.query(again)) == ([], [], query)
        return again


@pytest.fixture
def server(tmp_path):
    return Server(tmp_path)
