import threading

import pytest

from mlcore.kernels.threads import Workers
from mlcore.support.checking_in import Interrupted, check_in, checking_in

PATIENCE = 60


def test_two_threads_share_the_items_and_the_results_keep_their_order():
    both_at_work = threading.Barrier(2, timeout=PATIENCE)

    def square(number):
        both_at_work.wait()
        return number**2

    assert Workers(2).map(square, range(6)) == [0, 1, 4, 9, 16, 25]


def test_work_may_share_out_more_work_while_every_helper_is_busy():
    workers, both_at_work = Workers(2), threading.Barrier(2, timeout=PATIENCE)

    def row(number):
        both_at_work.wait()
        return workers.map(lambda other: number * other, range(3))

    assert workers.map(row, [1, 2]) == [[0, 1, 2], [0, 2, 4]]


@pytest.mark.parametrize("fails_in_the_caller", [True, False])
def test_a_failure_reaches_the_caller_and_leaves_no_helper_at_work(fails_in_the_caller):
    caller, both_at_work = threading.current_thread(), threading.Barrier(2, timeout=PATIENCE)
    ended = []

    def work(_):
        both_at_work.wait()
        try:
            if (threading.current_thread() is caller) == fails_in_the_caller:
                raise KeyboardInterrupt
            while fails_in_the_caller:
                check_in()
        finally:
            ended.append(True)

    with pytest.raises(KeyboardInterrupt):
        Workers(2).map(work, range(2))
    assert len(ended) == 2


def test_the_caller_checks_in_while_it_waits_for_a_helper():
    caller, both_at_work = threading.current_thread(), threading.Barrier(2, timeout=PATIENCE)
    has_done_its_item = threading.Event()

    def work(_):
        both_at_work.wait()
        while threading.current_thread() is not caller:
            check_in()
        has_done_its_item.set()

    def stop():
        if has_done_its_item.is_set():
            raise Interrupted

    with checking_in(stop), pytest.raises(Interrupted):
        Workers(2).map(work, range(2))
