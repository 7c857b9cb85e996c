"""Calling functions on a Dask cluster."""

import logging
import pickle
import warnings
from collections.abc import Callable, Container, Generator, Sequence
from queue import Empty, SimpleQueue
from typing import Any

from mlcore.support.checking_in import CheckIn
from mlcore.support.errors import DataError
from mlcore.support.processes import TICK_SECONDS

# How long a scheduler may take to answer, and its first worker to arrive. A worker that was started
# along with the scheduler has its imports to do first.
SCHEDULER_WAIT_SECONDS = 10.0
WORKER_WAIT_SECONDS = 30.0

Call = tuple[Callable[..., Any], Sequence[Any]]
"""A function and its arguments. An argument that many calls share is sent once."""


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
        client = Client(scheduler, timeout=SCHEDULER_WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise DataError(
            f"No Dask scheduler answers at {scheduler}. Start one with `dask scheduler`, and give "
            "its address, such as tcp://127.0.0.1:8786."
        ) from error
    try:
        client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
    except TimeoutError as error:
        client.close()
        raise DataError(
            f"The cluster has no worker. Start one with `dask worker {scheduler}`."
        ) from error
    return client


def run(
    scheduler: str, calls: Sequence[Call], unwanted: Container[int], check_in: CheckIn
) -> Generator[tuple[int, Any]]:
    """Yield each call's place, and its result or its error, as it ends.

    The caller may add places to `unwanted` meanwhile. `check_in` ends the work if it raises.
    """
    with connect(scheduler) as client:
        finished: SimpleQueue[int] = SimpleQueue()
        pending = _submit(client, calls)
        for place, future in pending.items():
            future.add_done_callback(lambda _, place=place: finished.put(place))
        while pending:
            check_in()
            if client.status != "running":
                raise _scheduler_gone(scheduler)
            try:
                place = finished.get(timeout=TICK_SECONDS)
            except Empty:
                continue
            if place not in pending:  # It was cancelled below.
                continue
            yield place, _result_or_error(pending.pop(place), scheduler)
            if cancelled := [pending.pop(other) for other in list(pending) if other in unwanted]:
                client.cancel(cancelled)


def _submit(client: Any, calls: Sequence[Call]) -> dict[int, Any]:
    """Start the calls, the earliest first, and return their futures by place."""
    argument_by_id = {id(argument): argument for _, arguments in calls for argument in arguments}
    sent_by_id = {key: _send(client, argument) for key, argument in argument_by_id.items()}
    futures = {}
    for place, (function, arguments) in enumerate(calls):
        sent = [sent_by_id[id(argument)] for argument in arguments]
        futures[place] = client.submit(function, *sent, pure=False, priority=-place)
    return futures


def _send(client: Any, value: Any) -> Any:
    """Return a future of a value, which then lives on the cluster."""
    # Scattered data is lost with the workers that hold it. The scheduler keeps a task's argument.
    warnings.filterwarnings("ignore", "Sending large graph")
    return client.submit(pickle.loads, pickle.dumps(value), pure=False)


def _result_or_error(future: Any, scheduler: str) -> Any:
    try:
        return future.result()
    except Exception as error:
        if future.status != "error":  # Then it was not the call that failed.
            raise _scheduler_gone(scheduler) from error
        return error


def _scheduler_gone(scheduler: str) -> DataError:
    return DataError(f"The scheduler at {scheduler} has gone. Start it again, and resume.")
