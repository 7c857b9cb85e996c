"""Reading the HTML, CSS and JavaScript that a component is made of."""

from pathlib import Path


def joined(module_file: str, *names: str) -> str:
    """Return the text of some files that lie beside a module, one after another.

    A component's script is one JavaScript module, which cannot import others.
    """
    paths = (Path(module_file).with_name(name) for name in names)
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


TAB_STOP = joined(__file__, "tab_stop.js")
"""The script that components with many things to click share, for the keyboard."""
