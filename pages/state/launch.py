"""Getting ready in the order in which a visitor needs things, while the server already answers.

First come the first page's imports, while the browser loads its scripts. Once that page is drawn
come the kernels and the learners' imports, which take longer than all that the page needs.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from mlcore.support.garbage import without_collecting

FIRST_PAGE_NEEDS = "pages.views.shared.status_line", "pages.views.data.reading_tabs"
KERNELS = "mlcore.warmup.precompiling"
LEARNERS = "mlcore.runs.jobs.history", "mlcore.runs.jobs.studies", "mlcore.runs.jobs.label_check"
# If no browser has come by then, none is on its way, and the rest need not wait for its page.
PATIENCE_SECONDS = 3
# A page that has been drawn has the browser fetch about a hundred small scripts for its controls.
# That takes this long, and several times longer while another thread of the server is importing.
FETCHING_SECONDS = 1

first_page_drawn = threading.Event()
_first_page_imported = threading.Event()
_learners_imported = threading.Event()
_importing = threading.RLock()


def begin() -> None:
    threading.Thread(target=_prepare, daemon=True).start()


def end() -> None:
    if _first_page_imported.is_set():  # Or else there is nothing to store.
        import_module("pages.state.server").close()


@contextmanager
def drawing() -> Iterator[None]:
    """Let a page be drawn. Until the learners are imported, that is done alone.

    The page may import some of them itself, and two threads that import scikit-learn at once can
    each be handed a module that the other has only half run.
    """
    _first_page_imported.wait()
    if _learners_imported.is_set():
        yield
    else:
        with _importing:
            yield


def import_learners() -> None:
    """Call this before anything that may start a thread which uses them."""
    if _learners_imported.is_set():
        return
    with _importing, without_collecting():
        for name in (KERNELS, *LEARNERS):
            import_module(name)
        _learners_imported.set()


def _prepare() -> None:
    try:
        with without_collecting():
            for name in FIRST_PAGE_NEEDS:
                import_module(name)
    finally:
        _first_page_imported.set()
    if first_page_drawn.wait(PATIENCE_SECONDS):
        _learners_imported.wait(FETCHING_SECONDS)  # A page that needs them ends the pause.
    with _importing, without_collecting():
        precompiler = import_module(KERNELS).PRECOMPILER
        precompiler.start_on_all()
    import_learners()
    precompiler.load_default_run()
