"""Getting the engine ready while the server already answers, and the browser loads its scripts."""

import gc
import threading
import time
from importlib import import_module

FIRST_PAGE_NEEDS = "pages.views.shared.status_line", "pages.views.data.reading_tabs"
PATIENCE_SECONDS, FETCHING_SECONDS = 5, 1
"""Compiling would slow the first page, so it waits for that, and for its chart's script."""

imported, first_page_drawn = threading.Event(), threading.Event()


def begin() -> None:
    threading.Thread(target=_prepare, daemon=True).start()


def end() -> None:
    if imported.is_set():  # Or else no page has been drawn, and there is nothing to store.
        import_module("pages.state.server").close()


def _prepare() -> None:
    gc.disable()  # Imports make many objects and no garbage.
    try:
        for name in FIRST_PAGE_NEEDS:
            import_module(name)
        warmup = import_module("mlcore.runs.jobs.warmup")
    finally:
        gc.freeze()
        gc.enable()
        imported.set()
    first_page_drawn.wait(PATIENCE_SECONDS)
    time.sleep(FETCHING_SECONDS)
    warmup.start()
