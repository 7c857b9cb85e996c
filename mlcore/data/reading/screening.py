"""Columns that would make useless rules, and labels that cannot be learnt."""

import re
from collections.abc import Mapping

import numpy as np

from mlcore.data.formats.raw_table import UNNAMED, Cells, Numbers, RawTable, Text, fold
from mlcore.data.reading.labels import ON, UNKNOWN, Labels
from mlcore.data.string_kinds import lacks_spaces, listed_items
from mlcore.support.messages import Notices, counted, quoted

ROW_NUMBER, IDENTIFIER, NAME = "a row number", "an identifier", "an identifier or a name"

_ENOUGH_ROWS = 20
_NEARLY_ALL = 0.9
_RARE = 5
_INDEX_NAME = re.compile(r"column_1|Unnamed: 0(?:\.\d+)?")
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


def warn_of_labels(labels: Labels, features: Mapping[str, Cells], notices: Notices) -> None:
    known = labels.states.max(axis=0) != UNKNOWN
    n_known = int(np.count_nonzero(known))
    n_blank = int(np.count_nonzero(labels.states.min(axis=0) == UNKNOWN))
    if n_blank == len(known):
        notices.say("Every label is unknown: the rows can be predicted, not trained on.")
        return
    if n_blank:
        notices.say(
            f"Left out of training because every label is unknown: {counted(n_blank, 'row')}. "
            "They can still be predicted."
        )
    if n_partly := len(known) - n_known - n_blank:
        notices.say(
            f"Some labels are unknown in {counted(n_partly, 'row')}. "
            "Only the known ones are learnt from and scored."
        )
    patterns: dict[bytes, str] = {}
    sizes = {n_known}  # the numbers of non-zero rows that a copy can have
    for name, states in zip(labels.names, labels.states, strict=True):
        on = states[known] == ON
        count, n_own = int(np.count_nonzero(states == ON)), int(np.count_nonzero(states != UNKNOWN))
        if count in (0, n_own):
            topic = f"Labels that are {'always' if count else 'never'} on, and cannot be learnt"
            notices.add(topic, quoted(name))
        elif count < min(_RARE, n_own / _RARE):
            notices.add(f"Labels too rare to learn, with under {_RARE} rows", quoted(name))
        elif n_known >= _RARE or n_known == n_own:
            count = int(np.count_nonzero(on))
            patterns[np.packbits(on ^ on[0]).tobytes()] = name
            sizes |= {count, n_known - count}
    for name, cells in features.items() if patterns else ():
        if isinstance(cells, Numbers):
            if n_known == len(known) and np.count_nonzero(cells.values) not in sizes:
                continue
            values = cells.dense()[known]
        else:
            values = cells[0][known]
        other = values != values[0]
        label = patterns.get(np.packbits(other).tobytes())
        if label is not None and len(np.unique(values)) == 2:
            notices.add(
                "Features that copy a label, and should be left out unless they are known first",
                f"{quoted(name)} copies {quoted(label)}",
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
