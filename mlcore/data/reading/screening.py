"""Columns that would make useless rules, and labels that cannot be learnt."""

import re

import numpy as np

from mlcore.data.formats.raw_table import UNNAMED, Cells, Numbers, RawTable, Text, fold, n_filled
from mlcore.data.reading.labels import ON, UNKNOWN, Labels
from mlcore.data.string_kinds import lacks_spaces, listed_items
from mlcore.support.messages import Notices, counted, quoted

ROW_NUMBER, IDENTIFIER, NAME = "a row number", "an identifier", "an identifier or a name"
STRAY = "stray cells with no heading"

_ENOUGH_ROWS = 20
_NEARLY_ALL = 0.9
_RARE = 5
_INDEX_NAME = re.compile(r"column_1|Unnamed: 0(?:\.\d+)?")
_UNNAMED = re.compile(UNNAMED.format(r"\d+"))
_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uid|key|index|idx|row|no|nr|number)\.?$|^id[\W_]|^#$)|[a-z]I[Dd]$"
)


def memorises(table: RawTable, name: str, cells: Cells) -> str | None:
    """Why a rule on this column could only pick out single rows, if that is so."""
    length = len(table) - table.test_rows  # a test file may count from 1 again
    unnamed = _INDEX_NAME.fullmatch(name) and UNNAMED.format(2) not in table.columns
    if length < _ENOUGH_ROWS and not unnamed:
        return None
    if isinstance(cells, Text):
        if length < _ENOUGH_ROWS or len(cells.words) < _ENOUGH_ROWS // 2:
            return None
        counts = cells._replace(codes=cells.codes[:length]).counts()
        distinct = np.count_nonzero(counts)
        return NAME if distinct >= max(_NEARLY_ALL * counts.sum(), _ENOUGH_ROWS // 2) else None
    if not isinstance(cells, Numbers) or len(cells.values) < length - 1 or length < 2:
        return None
    values = cells.dense()[:length]
    if values[0] % 1:
        return None
    if values[-1] - values[0] == length - 1 and (np.diff(values) == 1).all():
        return ROW_NUMBER
    # A lone unnamed column is pandas' index, even after rows were filtered or shuffled.
    if (unnamed or _ID_NAME.search(name)) and not (values % 1).any():
        return IDENTIFIER if len(np.unique(values)) == length else None
    return None


def is_stray(table: RawTable, name: str) -> bool:
    """Whether a column is only a few cells that were typed beside a table, with no heading."""
    if not _UNNAMED.fullmatch(name) or all(map(_UNNAMED.fullmatch, table.columns)):
        return False
    return n_filled(table.columns[name]) <= max(1, (1 - _NEARLY_ALL) * len(table))


def warn_of_labels(labels: Labels, notices: Notices) -> None:
    n_blank = int(np.count_nonzero(labels.states.min(axis=0) == UNKNOWN))
    if n_blank == labels.states.shape[1]:
        notices.say("Every label is unknown: the rows can be predicted, not trained on.")
        return
    if n_blank:
        notices.say(
            f"Left out of training because every label is unknown: {counted(n_blank, 'row')}. "
            "They can still be predicted."
        )
    if n_partly := int(np.count_nonzero(labels.states.max(axis=0) == UNKNOWN)) - n_blank:
        notices.say(
            f"A label is unknown in {counted(n_partly, 'row')}. Such a row's other labels are "
            "still learned from. If a blank means off, say so in the label values."
        )
    n_rare = 0
    for name, states in zip(labels.names, labels.states, strict=True):
        count, n_known = np.count_nonzero(states == ON), np.count_nonzero(states != UNKNOWN)
        if count in (0, n_known):
            topic = f"Labels that are {'always' if count else 'never'} on, and cannot be learnt"
            notices.add(topic, quoted(name))
        elif count < min(_RARE, n_known / _RARE):
            notices.add(f"Labels too rare to learn, with under {_RARE} rows", quoted(name))
            n_rare += 1
    if _ENOUGH_ROWS <= n_rare < len(labels.names):
        notices.say(f"Set top labels to {len(labels.names) - n_rare} to leave the rare ones out.")


def warn_of_repeats(name: str, labels: Labels, notices: Notices) -> None:
    notices.say(
        f"{quoted(name)} looks like an id with several rows each. Rules could memorise it, and "
        "then score too well on its held-out rows. Leave it out, and hold out rows by it."
        + " If a row is only one of its tags, make it the item column."
        * (labels.options.kind == "category")
    )


def warn_of_strings(name: str, text: Text, notices: Notices) -> None:
    if text.kind == "category":
        warn_of_spellings(name, text.words.tolist(), notices)
    elif text.kind == "list":
        warn_of_spellings(name, list(listed_items(text.words.tolist())), notices)
    elif text.kind == "text" and lacks_spaces(text.words.tolist()):
        notices.add(
            "Written without spaces, so rules cannot find single words until you part them",
            quoted(name),
        )


def warn_of_spellings(name: str, words: list[str], notices: Notices) -> None:
    """Categories or labels that are probably one, typed in two ways."""
    seen: dict[str, str] = {}
    for word in words:
        if (first := seen.setdefault(fold(word).rstrip("."), word)) != word:
            notices.add(
                "Spellings that were kept apart, though they may mean the same",
                f"{quoted(first)} and {quoted(word)} in {quoted(name)}",
            )
            return
