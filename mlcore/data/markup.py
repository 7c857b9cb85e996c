"""What a reader sees of a text that holds HTML."""

import html
import re

# A comment or a script that is never closed runs to the end of the text, as in a browser.
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)"
    r"|<(script|style)[\s>].*?(?:</\1\s*>|\Z)"
    r"|<[/!?]?[a-z][\w:-]*+(?:\s[^<>]*+)?/?>",
    re.IGNORECASE | re.DOTALL,
)
# `html.unescape` alone would also find one in `cut&copy`. Exports often escape an entity twice.
_ENTITY = re.compile(r"&(?:amp;)*+(#?\w{1,32};)?")


def without_markup(text: str) -> str:
    """Return a text with a character for each entity, and a space for each tag."""
    unescaped = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1] or ''}"), text)
    return _MARKUP.sub(" ", unescaped)
