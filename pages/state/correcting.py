"""Correcting how data is read.

The *choices* are the reader's options that the visitor has set: see `ReadOptions`. Each control on
the Data page changes one, and the files are read again at once. A change also withdraws the choices
that it makes meaningless, or the reader would refuse them.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

from mlcore.data.dataset import column_of
from mlcore.data.kinds.gaps import gap_words, value_key
from mlcore.data.options import ReadOptions
from mlcore.data.origin import Origin
from mlcore.data.reading.glance import Glance
from mlcore.data.reading.training_rows import DROPPED
from mlcore.data.splits import as_dates
from mlcore.support.errors import DataError
from pages.state import data_choice
from pages.state.visit import Visit

# Changes that withdraw a group of choices. The first group names labels. The second only makes
# sense for one *lone column* of labels, which holds tags, classes or grades.
_RESET_LABEL_NAMES = dict.fromkeys(["drop_labels", "merge_labels"])
_RESET_LONE_COLUMN = _RESET_LABEL_NAMES | dict.fromkeys(["separator", "item", "top_labels"])
_KINDS_OF_NO_LABEL = ("number", "date", "text")

# A page asks for its glance many times. Each is kept for as long as its origin is in use.
_glances: WeakKeyDictionary[Origin, Glance] = WeakKeyDictionary()


@dataclass(frozen=True)
class Corrector:
    """Corrects the files that the Data page showed, be they the current data or refused."""

    visit: Visit
    files_digest: str
    """Of those files. A click that arrives after other data was taken is refused."""

    @classmethod
    def of(cls, visit: Visit) -> "Corrector":
        return cls(visit, data_choice.origin_on_screen(visit).files.digest)

    # What the controls show.

    @property
    def origin(self) -> Origin:
        """The files, with their latest choices."""
        origin = data_choice.origin_on_screen(self.visit)
        if origin.files.digest != self.files_digest:
            raise DataError("That correction was for other data, so it was not made.")
        return origin

    @property
    def choices(self) -> Mapping[str, Any]:
        return self.origin.choices

    @property
    def glance(self) -> Glance:
        """The table as it is written. Files that cannot be opened at all raise `DataError`."""
        origin = self.origin
        if origin not in _glances:
            reading = None if self.visit.refused else self.visit.subject.data.reading
            _glances[origin] = Glance(origin.files.source.document, origin.options, reading)
        return _glances[origin]

    @property
    def left_out(self) -> dict[str, str]:
        """The columns that are left out, each with the reason."""
        subject = self.visit.subject
        reasons = {}
        if subject.data.reading and subject.origin.files is self.origin.files:
            reasons = subject.data.reading.left_out
        if not self.visit.refused:
            return reasons
        # There is no reading under the latest choices, so the last one's guesses stand.
        not_kept = set(self.glance.columns) - set(self.choices.get("keep", []))
        guessed = {
            name: reason
            for name, reason in reasons.items()
            if reason != DROPPED and name in not_kept
        }
        return guessed | dict.fromkeys(self.choices.get("drop", []), DROPPED)

    @property
    def gaps(self) -> dict[str, list[str]]:
        """By column, the values that were said to mean no answer."""
        given = self.choices.get("gaps", {})
        by_column = given if isinstance(given, dict) else dict.fromkeys(self.glance.columns, given)
        return {name: list(gap_words(values)) for name, values in by_column.items()}

    def kind_of(self, column: str) -> str | None:
        """Return the kind that a column was read as, or during a refusal the one chosen for it."""
        if reading := self.glance.reading:
            # Only features are among the kinds, so any other column is the lone one of labels.
            kind = reading.kinds.get(column) or reading.label_options.get("kind")
        else:
            kind = self.choices.get("kinds", {}).get(column)
        return "ordered" if isinstance(kind, list) else kind  # A list gives the answers' order.

    # Any choice.

    def choose(self, **changes: Any) -> None:
        """Change some choices, and read the files again. An empty value withdraws its choice."""
        choices = {
            name: value
            for name, value in {**self.choices, **changes}.items()
            if _is_a_choice(name, value)
        }
        ReadOptions.of(**choices)  # It raises for a value that no file could be read under.
        if choices != self.choices:
            data_choice.correct(self.visit, replace(self.origin, choices=choices))

    def choose_layout(self, **layout: Any) -> None:
        """Change options on which the columns' names depend, such as the sheet or the encoding."""
        options = ReadOptions.of(**{**self.choices, **layout})
        columns = set(Glance(self.origin.files.source.document, options, None).columns)
        if columns:
            self.choose(**layout, **self._choices_within(columns))
        else:  # It will be refused. The other choices stay, for the next try may fit them again.
            self.choose(**layout)

    def _choices_within(self, columns: set[str]) -> dict[str, Any]:
        """Return the changes that withdraw each choice about a column other than these."""
        choices = self.choices
        changes: dict[str, Any] = {
            "drop": [name for name in choices.get("drop", []) if name in columns],
            "keep": [name for name in choices.get("keep", []) if name in columns],
            "kinds": {
                name: kind for name, kind in choices.get("kinds", {}).items() if name in columns
            },
            "gaps": {name: values for name, values in self.gaps.items() if name in columns},
        }
        if choices.get("weight") not in columns:
            changes["weight"] = None

        labels = choices.get("labels")
        if isinstance(labels, str):
            labels = [labels]
        elif not isinstance(labels, list):  # They were guessed, or chosen by position.
            labels = self.glance.label_columns
        has_item_column = "item" not in choices or choices["item"] in columns
        if not (labels and columns.issuperset(labels) and has_item_column):
            changes |= _RESET_LONE_COLUMN | {"labels": None, "label_values": None}
        return changes

    # The labels.

    def choose_labels(self, choice: list[str] | int | None) -> None:
        """Take these label columns, or the first N (the last, if negative), or with None guess."""
        old = self.glance.label_columns
        if isinstance(choice, int):
            new = self.glance.columns[:choice] if choice > 0 else self.glance.columns[choice:]
        else:
            new = choice or []

        changes: dict[str, Any] = {}
        if len(old) > 1 and len(new) > 1:
            changes |= self._merges_and_drops_within(new)
        elif new != old:
            changes |= _RESET_LONE_COLUMN
        if set(new).isdisjoint(old):
            changes["label_values"] = None

        # A kind means one thing for a feature, and another for a column of labels.
        kinds = self.choices.get("kinds", {})
        new_features = set(old) - set(new)
        unfit_labels = {name for name in new if kinds.get(name) in _KINDS_OF_NO_LABEL}
        changes["kinds"] = self._kinds_with(new_features | unfit_labels, None)
        changes["drop"] = [name for name in self.choices.get("drop", []) if name not in new]
        if self.choices.get("weight") in new:
            changes["weight"] = None
        self.choose(labels=choice, **changes)

    def _merges_and_drops_within(self, labels: list[str]) -> dict[str, Any]:
        """Return the changes that keep only the merging and dropping of these labels."""
        merges = {
            name: parts
            for name, parts in self.choices.get("merge_labels", {}).items()
            if set(parts) <= set(labels)
        }
        dropped = [
            name for name in self.choices.get("drop_labels", []) if name in labels or name in merges
        ]
        return {"merge_labels": merges, "drop_labels": dropped}

    def choose_separator(self, marks: Sequence[str]) -> None:
        """Say what stands between the tags in a cell. With no marks, a cell is one tag."""
        kinds = self._kinds_with(self.glance.label_columns, None)
        self.choose(separator=list(marks) or "", kinds=kinds, **_RESET_LABEL_NAMES)

    def choose_item(self, column: str | None) -> None:
        """Join the rows that have the same value in a column into one, with all their tags."""
        self.choose(item=column, kinds=self._kinds_with(self.glance.label_columns, None))

    def choose_meaning(self, values: Collection[str], meaning: str | None) -> None:
        """Say that some values of a label's cell mean "on", "off" or "unknown", or None: guess."""
        keys = {value_key(value) for value in values}
        meanings = {
            value: meant
            for value, meant in self.choices.get("label_values", {}).items()
            if value_key(value) not in keys
        }
        if meaning:
            meanings |= dict.fromkeys(values, meaning)
        self.choose(label_values=meanings)

    def merge(self, labels: Sequence[str], name: str) -> None:
        """Make one label of several, which may have been merged themselves."""
        if len(labels) < 2:
            raise DataError("Choose two or more labels to merge.")
        name = name.strip() or " or ".join(labels)
        merges = self.choices.get("merge_labels", {})
        if name not in labels and name in [*self.visit.subject.data.Y, *merges]:
            raise DataError("Another label has that name. Merge it too, or give another name.")
        all_parts = [part for label in labels for part in merges.get(label, [label])]
        other_merges = {other: parts for other, parts in merges.items() if other not in labels}
        self.choose(merge_labels=other_merges | {name: all_parts})

    def unmerge(self, name: str) -> None:
        merges = self.choices.get("merge_labels", {})
        dropped = self.choices.get("drop_labels", [])
        self.choose(
            merge_labels={other: parts for other, parts in merges.items() if other != name},
            drop_labels=[other for other in dropped if other != name],
        )

    # The columns.

    def choose_kind(self, columns: Collection[str], kind: str | list[str] | None) -> None:
        """Give some columns a kind, or a list of their answers in order, or with None guess."""
        changes: dict[str, Any] = {}
        if self.glance.lone_column in columns:
            changes = _RESET_LABEL_NAMES | {"separator": None, "item": None}
        self.choose(kinds=self._kinds_with(columns, kind), **changes)

    def choose_gaps(self, columns: Collection[str], values: list[str]) -> None:
        """Say which values mean no answer. They leave any order that their column was given."""
        gaps = self.gaps | dict.fromkeys(columns, values)
        kinds = dict(self.choices.get("kinds", {}))
        for name in columns:
            if isinstance(order := kinds.get(name), list):
                kinds[name] = [answer for answer in order if answer not in values] or "ordered"
        self.choose(gaps={name: named for name, named in gaps.items() if named}, kinds=kinds)

    def choose_left_out(self, columns: Sequence[str]) -> None:
        """Leave out exactly these columns. Any other that the reader would leave out is kept."""
        guessed = {name for name, reason in self.left_out.items() if reason != DROPPED}
        weight = self.choices.get("weight")
        self.choose(
            weight=weight if weight in columns else None,
            drop=[name for name in columns if name not in guessed],
            keep=sorted({*self.choices.get("keep", []), *guessed} - set(columns)),
        )

    def leave_out(self, columns: Sequence[str]) -> None:
        """Leave out these columns too."""
        self.choose_left_out(list(dict.fromkeys([*self.left_out, *columns])))

    def hold_out_by(self, column: str) -> None:
        """Hold out whole groups of rows: those that have the same value in a column."""
        origin = self.origin
        if as_dates(column_of(self.visit.subject.data, column)) is None:
            data_choice.hold_out(self.visit, origin.share, column)
            return
        # Codes such as 2001 would be taken for years, and the latest ones held out.
        choices = {**self.choices, "kinds": self._kinds_with([column], "category")}
        data_choice.correct(self.visit, replace(origin, by=column, choices=choices))

    def _kinds_with(self, columns: Collection[str], kind: object) -> dict[str, Any]:
        """Return the chosen kinds, with some columns set to one kind, or with None withdrawn."""
        kinds = {**self.choices.get("kinds", {}), **dict.fromkeys(columns, kind)}
        return {name: chosen for name, chosen in kinds.items() if chosen}


def _is_a_choice(option: str, value: Any) -> bool:
    if option == "labels" and value == []:
        return True  # Whoever has cleared the list is about to pick others, and wants no guess.
    return value not in (None, [], {})
