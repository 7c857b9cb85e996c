"""Warnings of labels that cannot be learnt, and of features that make poor rules."""

import numpy as np

from mlcore.data.cells import Text
from mlcore.data.kinds.string_kinds import listed_items
from mlcore.data.labels.states import ON, UNKNOWN, Labels
from mlcore.data.notices import Notices
from mlcore.data.spelling import fold
from mlcore.data.statistics import LEAST_LABEL_ROWS, is_too_rare
from mlcore.support.messages import counted, in_full, quoted

# So many rare labels are more easily left out all at once.
_MANY_RARE = 20


def warn_of_labels(labels: Labels, notices: Notices) -> None:
    n_blank = int(np.count_nonzero(labels.states.min(axis=0) == UNKNOWN))
    if n_blank == labels.states.shape[1]:
        sentence = "Every label is unknown: the rows can be predicted, not trained on."
        notices.say(sentence, option="label_values", is_danger=True)
        return
    if n_blank:
        notices.say(
            f"Left out of training because every label is unknown: {counted(n_blank, 'row')}. "
            "They can still be predicted.",
            option="label_values",
        )
    if n_partly := int(np.count_nonzero(labels.states.max(axis=0) == UNKNOWN)) - n_blank:
        notices.say(
            f"A label is unknown in {counted(n_partly, 'row')}. Such a row's other labels are "
            "still learned from. If a blank means off, say so in the label values.",
            option="label_values",
        )
    n_rare = 0
    for name, states in zip(labels.names, labels.states, strict=True):
        count = int(np.count_nonzero(states == ON))
        n_known = int(np.count_nonzero(states != UNKNOWN))
        if count in (0, n_known):
            topic = f"Labels that are {'always' if count else 'never'} on, and cannot be learnt"
            notices.add(topic, quoted(name), option="drop_labels", is_danger=True)
        elif is_too_rare(count, n_known):
            topic = f"Labels too rare to learn, with under {LEAST_LABEL_ROWS} rows"
            notices.add(topic, quoted(name), option="drop_labels")
            n_rare += 1
    if _MANY_RARE <= n_rare < len(labels.names):
        sentence = f"Set top labels to {len(labels.names) - n_rare} to leave the rare ones out."
        notices.say(sentence, option="top_labels")


def warn_of_repeats(name: str, labels: Labels, notices: Notices, has_test_file: bool) -> None:
    sentence = f"{in_full(name)} looks like an id with several rows each. Rules could memorise it"
    if has_test_file:
        sentence += ", so leave it out."
    else:
        sentence += (
            ", and then score too well on its held-out rows. Hold out rows by it, which leaves it "
            "out."
        )
    if labels.options.kind == "category":
        sentence += " If a row is only one of its tags, make it the item column."
    option = "drop" if has_test_file else "held_out_by"
    notices.say(sentence, option=option, column=name, is_danger=True)


def warn_of_strings(name: str, text: Text, notices: Notices) -> None:
    if text.kind == "category":
        warn_of_spellings(name, text.words.tolist(), notices)
    elif text.kind == "list":
        warn_of_spellings(name, list(listed_items(text.words.tolist())), notices)


def warn_of_spellings(name: str, words: list[str], notices: Notices) -> None:
    """Categories or labels that are probably one, typed in two ways."""
    seen: dict[str, str] = {}
    for word in words:
        if (first := seen.setdefault(fold(word).rstrip("."), word)) != word:
            notices.add(
                "Spellings that were kept apart, though they may mean the same",
                f"{quoted(first)} and {quoted(word)} in {in_full(name)}",
                column=name,
                is_danger=True,
            )
            return
