"""Getting the engine ready while the server already answers, and the browser loads its scripts."""

import gc
import threading
from importlib import import_module

FIRST_PAGE_NEEDS = "pages.views.shared.status_line", "pages.views.data.reading_tabs"
PATIENCE_SECONDS = 5
"""How long compiling waits for the first page, which it would slow down."""

imported, first_page_drawn = threading.Event(), threading.Event()


def begin() -> None:
    threading.Thread(target=_prepare, daemon=True).start()


def _prepare() -> None:
    gc.disable()  # Imports make many objects and no garbage.
    try:
        for name in FIRST_PAGE_NEEDS:
            import_module(name)
        warmup = import_module("mlcore.runs.warmup")
    finally:
        gc.freeze()
        gc.enable()
        imported.set()
    first_page_drawn.wait(PATIENCE_SECONDS)
    warmup.start()
