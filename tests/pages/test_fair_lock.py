import threading

import pytest

from pages.state.fair_lock import FairLock


def test_threads_get_the_lock_in_the_order_in_which_they_asked():
    lock, order, threads = FairLock(), [], []

    def note(number):
        with lock.held():
            order.append(number)

    with lock.held():
        for number in range(8):
            threads.append(threading.Thread(target=note, args=[number], daemon=True))
            threads[-1].start()
            while threads[-1].is_alive() and threads[-1].ident not in lock._threads:
                pass
        note("the holder, again")
    note("the last to ask")
    assert order == ["the holder, again", *range(8), "the last to ask"]


def test_an_error_lets_go_of_the_lock():
    lock, got_it = FairLock(), threading.Event()
    with pytest.raises(KeyError), lock.held():
        raise KeyError

    def take():
        with lock.held():
            got_it.set()

    threading.Thread(target=take, daemon=True).start()
    assert got_it.wait(30)
