"""Calling functions on a Dask cluster."""

import logging
import pickle
import warnings
from collections.abc import Callable, Container, Generator, Sequence
from queue import Empty, SimpleQueue
from typing import Any

from mlcore.support.errors import DataError
from mlcore.trials.subprocess_pool import TICK_SECONDS

PATIENCE_SECONDS = 10.0

Call = tuple[Callable[..., Any], Sequence[Any]]
"""A function and its arguments. An argument that many tasks share is sent once."""


def connect(scheduler: str) -> Any:
    """Return a client of a cluster that has a worker, or say what is wrong."""
    try:
        from distributed import Client
    except ImportError as error:
        raise DataError(
            "A cluster needs Dask. In rulescope's folder, run: pip install '.[dask]'"
        ) from error
    # What goes wrong is reported below, in one sentence.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(scheduler, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise DataError(
            f"No Dask scheduler answers at {scheduler}. Start one with `dask scheduler`, and give "
            "its address, such as tcp://127.0.0.1:8786."
        ) from error
    try:
        client.wait_for_workers(1, timeout=3 * PATIENCE_SECONDS)
    except TimeoutError as error:
        client.close()
        raise DataError(
            f"The cluster has no worker. Start one with `dask worker {scheduler}`."
        ) from error
    return client


def run(
    scheduler: str, tasks: Sequence[Call], unwanted: Container[int], waiting: Callable[[], None]
) -> Generator[tuple[int, Any]]:
    """Yield each task's place, and its result or its error, as it ends.

    The caller may add places to `unwanted` meanwhile. `waiting` ends the work if it raises.
    """
    gone = DataError(f"The scheduler at {scheduler} has gone. Start it again, and resume.")
    with connect(scheduler) as client:
        shared = {id(value): value for _, arguments in tasks for value in arguments}
        sent = {key: _send(client, value) for key, value in shared.items()}
        futures = {}
        ended: SimpleQueue[int] = SimpleQueue()
        for place, (work, arguments) in enumerate(tasks):
            given = (sent[id(value)] for value in arguments)
            futures[place] = client.submit(work, *given, pure=False, priority=-place)
            futures[place].add_done_callback(lambda _, place=place: ended.put(place))
        while futures:
            waiting()
            if client.status != "running":
                raise gone
            try:
                place = ended.get(timeout=TICK_SECONDS)
            except Empty:
                continue
            if (future := futures.pop(place, None)) is None:
                continue
            try:
                result = future.result()
            except Exception as error:
                if future.status != "error":
                    raise gone from error
                result = error
            yield place, result
            if dropped := [futures.pop(place) for place in list(futures) if place in unwanted]:
                client.cancel(dropped)


def _send(client: Any, value: Any) -> Any:
    # Scattered data is lost with the workers that hold it. The scheduler keeps a task's argument.
    warnings.filterwarnings("ignore", "Sending large graph")
    return client.submit(pickle.loads, pickle.dumps(value), pure=False)
