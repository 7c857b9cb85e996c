"""Correcting how data is read. A correction takes away the choices that it makes meaningless."""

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

_ABOUT_LABEL_NAMES = dict.fromkeys(["drop_labels", "merge_labels"])
_ABOUT_LONE_COLUMN = _ABOUT_LABEL_NAMES | dict.fromkeys(["separator", "item", "top_labels"])

_glances: WeakKeyDictionary[Origin, Glance] = WeakKeyDictionary()


@dataclass(frozen=True)
class Corrector:
    """Corrects the files that are on screen, from their latest choices: a refusal's, if any."""

    visit: Visit
    key: str

    @classmethod
    def of(cls, visit: Visit) -> "Corrector":
        return cls(visit, data_choice.origin_on_screen(visit).files.digest)

    @property
    def origin(self) -> Origin:
        origin = data_choice.origin_on_screen(self.visit)
        if origin.files.digest != self.key:
            raise DataError("That correction was for other data, so it was not made.")
        return origin

    @property
    def choices(self) -> Mapping[str, Any]:
        return self.origin.choices

    @property
    def glance(self) -> Glance:
        """Files that cannot be opened at all raise `DataError`."""
        if (origin := self.origin) not in _glances:
            reading = None if self.visit.refused else self.visit.subject.data.reading
            _glances[origin] = Glance(origin.files.source.document, origin.options, reading)
        return _glances[origin]

    @property
    def left_out(self) -> dict[str, str]:
        """Why each column is left out. During a refusal, the last reading's guesses stand."""
        origin, data = self.visit.subject.origin, self.visit.subject.data
        found = data.reading.left_out if data.reading and origin.files is self.origin.files else {}
        if not self.visit.refused:
            return found
        unkept = set(self.glance.columns) - set(self.choices.get("keep", []))
        guessed = {name: why for name, why in found.items() if why != DROPPED and name in unkept}
        return guessed | dict.fromkeys(self.choices.get("drop", []), DROPPED)

    @property
    def gaps(self) -> dict[str, list[str]]:
        """By column, the values that were said to mean no answer."""
        given = self.choices.get("gaps", {})
        by_column = given if isinstance(given, dict) else dict.fromkeys(self.glance.columns, given)
        return {name: list(gap_words(values)) for name, values in by_column.items()}

    def kind_of(self, column: str) -> str | None:
        """Return the kind that was chosen for a column, or else the one that was found."""
        kind = self.choices.get("kinds", {}).get(column)
        if reading := self.glance.reading:
            kind = reading.kinds.get(column) or reading.label_options.get("kind")
        return "ordered" if isinstance(kind, list) else kind

    def choose(self, **changes: Any) -> None:
        """An empty choice is withdrawn, except that no labels are not a wish for a guess."""
        choices = {
            name: own
            for name, own in {**self.choices, **changes}.items()
            if own not in (None, [], {}) or (name, own) == ("labels", [])
        }
        ReadOptions.of(**choices)  # One that fits no file is not kept, even as a refusal.
        if choices != self.choices:
            self._attempt(choices=choices)

    def choose_layout(self, **layout: Any) -> None:
        """Change options on which the columns' names depend, such as the sheet or the encoding."""
        options = ReadOptions.of(**{**self.choices, **layout})
        names = set(Glance(self.origin.files.source.document, options, None).columns)
        if not names:  # It will be refused, and the next try may bring the columns back.
            self.choose(**layout)
            return
        before, labels = self.choices, self.choices.get("labels")
        changes: dict[str, Any] = {
            option: [name for name in before.get(option, []) if name in names]
            for option in ("drop", "keep")
        }
        changes["kinds"] = {n: own for n, own in before.get("kinds", {}).items() if n in names}
        changes["gaps"] = {name: gaps for name, gaps in self.gaps.items() if name in names}
        changes["weight"] = before.get("weight") if before.get("weight") in names else None
        needed = [labels] if isinstance(labels, str) else labels
        if not isinstance(needed, list):
            needed = self.glance.label_columns
        if not (needed and names.issuperset([*needed, before.get("item", needed[0])])):
            changes |= _ABOUT_LONE_COLUMN | {"labels": None, "label_values": None}
        self.choose(**layout, **changes)

    def choose_labels(self, choice: list[str] | int | None) -> None:
        """Take these label columns, or the first N (the last, if negative), or else guess."""
        before, names = self.glance.label_columns, self.glance.columns
        now = choice or []
        if isinstance(now, int):
            now = names[:now] if now > 0 else names[now:]
        changes: dict[str, Any] = {}
        if len(before) > 1 and len(now) > 1:
            merges = self.choices.get("merge_labels", {})
            merges = {name: parts for name, parts in merges.items() if set(parts) <= set(now)}
            dropped = [n for n in self.choices.get("drop_labels", []) if n in now or n in merges]
            changes |= {"merge_labels": merges, "drop_labels": dropped}
        elif now != before:
            changes |= _ABOUT_LONE_COLUMN
        if set(now).isdisjoint(before):
            changes["label_values"] = None
        kinds = self.choices.get("kinds", {})
        unfit = [name for name in now if kinds.get(name) in ("number", "date", "text")]
        changes["kinds"] = self._kinds_with({*before} - {*now} | {*unfit}, None)
        changes["drop"] = [name for name in self.choices.get("drop", []) if name not in now]
        if self.choices.get("weight") in now:
            changes["weight"] = None
        self.choose(labels=choice, **changes)

    def choose_kind(self, columns: Collection[str], kind: str | list[str] | None) -> None:
        changes: dict[str, Any] = {}
        if self.glance.lone_column in columns:
            changes = _ABOUT_LABEL_NAMES | {"separator": None, "item": None}
        self.choose(kinds=self._kinds_with(columns, kind), **changes)

    def choose_separator(self, marks: Sequence[str]) -> None:
        kinds = self._kinds_with(self.glance.label_columns, None)
        self.choose(separator=list(marks) or "", kinds=kinds, **_ABOUT_LABEL_NAMES)

    def choose_item(self, column: str | None) -> None:
        self.choose(item=column, kinds=self._kinds_with(self.glance.label_columns, None))

    def choose_meaning(self, values: Collection[str], meaning: str | None) -> None:
        given, keys = self.choices.get("label_values", {}), set(map(value_key, values))
        others = {value: meant for value, meant in given.items() if value_key(value) not in keys}
        self.choose(label_values=others | dict.fromkeys(values if meaning else (), meaning))

    def choose_gaps(self, columns: Collection[str], values: list[str]) -> None:
        """A value that becomes a gap leaves the order that its column was given."""
        gaps = self.gaps | dict.fromkeys(columns, values)
        kinds = dict(self.choices.get("kinds", {}))
        for name in columns:
            if isinstance(order := kinds.get(name), list):
                kinds[name] = [answer for answer in order if answer not in values] or "ordered"
        self.choose(gaps={name: named for name, named in gaps.items() if named}, kinds=kinds)

    def merge(self, labels: Sequence[str], name: str) -> None:
        if len(labels) < 2:
            raise DataError("Choose two or more labels to merge.")
        name, merges = name.strip() or " or ".join(labels), self.choices.get("merge_labels", {})
        if name not in labels and name in [*self.visit.subject.data.Y, *merges]:
            raise DataError("Another label has that name. Merge it too, or give another name.")
        parts = [part for label in labels for part in merges.get(label, [label])]
        others = {other: own for other, own in merges.items() if other not in labels}
        self.choose(merge_labels=others | {name: parts})

    def unmerge(self, name: str) -> None:
        merges, dropped = self.choices.get("merge_labels", {}), self.choices.get("drop_labels", [])
        self.choose(
            merge_labels={other: own for other, own in merges.items() if other != name},
            drop_labels=[other for other in dropped if other != name],
        )

    def choose_left_out(self, columns: Sequence[str]) -> None:
        """Leave out just these. One that a guess left out is kept once it is not among them."""
        guessed = {name for name, reason in self.left_out.items() if reason != DROPPED}
        weight = self.choices.get("weight")
        self.choose(
            weight=weight if weight in columns else None,
            drop=[name for name in columns if name not in guessed],
            keep=sorted({*self.choices.get("keep", []), *guessed} - set(columns)),
        )

    def leave_out(self, columns: Sequence[str]) -> None:
        self.choose_left_out(list(dict.fromkeys([*self.left_out, *columns])))

    def hold_out_by(self, column: str) -> None:
        """Hold out whole groups. Codes that would be taken for years become categories."""
        choices = self.choices
        if as_dates(column_of(self.visit.subject.data, column)) is not None:
            choices = {**choices, "kinds": self._kinds_with([column], "category")}
        self._attempt(by=column, choices=choices)

    def _attempt(self, **changes: Any) -> None:
        data_choice.correct(self.visit, replace(self.origin, **changes))

    def _kinds_with(self, columns: Collection[str], kind: object) -> dict[str, Any]:
        kinds = {**self.choices.get("kinds", {}), **dict.fromkeys(columns, kind)}
        return {name: own for name, own in kinds.items() if own}
