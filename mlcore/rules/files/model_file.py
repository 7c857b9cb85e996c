"""Model files: versioned JSON, or a text of rules, which `text/reading.py` reads."""

import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mlcore.data.dataset import Dataset
from mlcore.data.id_columns import id_columns
from mlcore.rules.files.guidance_trimming import trimmed_guidance
from mlcore.rules.files.json_faults import TOO_DEEP, JsonFaultError, names_in, reading, require
from mlcore.rules.files.rule_set_json import read_rule_set, write_rule_set
from mlcore.rules.files.trimming import trimmed
from mlcore.rules.files.upgrades import upgraded_model
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.reading import TextOfRules
from mlcore.rules.track.record import TrackRecord, read_track_record, write_track_record
from mlcore.support.atomic_write import write_atomically
from mlcore.support.errors import DataError
from mlcore.support.limits import MAX_MODEL_BYTES

FORMAT = "rulescope-model"
VERSION = 3
"""`upgrades.py` says what each version added."""
# What may come before JSON's first bracket: space, a byte order mark, and UTF-16's zeros.
_BEFORE_JSON = b" \t\r\n\xef\xbb\xbf\xfe\xff\0"


@dataclass(frozen=True)
class SavedModel:
    """A rule set, with the name and settings of the learner that it came from."""

    rules: RuleSet
    learner: str = "gc-k"
    settings: dict[str, Any] = field(default_factory=dict)
    classes: list[Any] | None = None
    """What the labels stand for, if the target was one column: see `TargetValues`."""
    id_columns: tuple[str, ...] = ()
    """The names of the training file's id columns, which SQL keeps beside the labels."""
    merged_labels: dict[str, list[str]] = field(default_factory=dict)
    """By a label's name, the training file's labels that were merged into it."""
    track_record: TrackRecord | None = None
    text: TextOfRules | None = field(default=None, compare=False)
    """What it was read from, if that was no JSON."""

    @property
    def picks_likeliest(self) -> bool:
        """Whether the rules give any number of classes, of which the likeliest is predicted."""
        has_label_for_each_class = len(self.classes or ()) == len(self.rules.labels)
        return has_label_for_each_class and not self.rules.gives_one_class

    @property
    def may_have_seen_all_rows(self) -> bool:
        """Whether it was learned, and nothing says that any rows were held out from that."""
        rows_from = self.track_record.rows_from if self.track_record else None
        # Typed rules have no settings, even once an update has learned some of them.
        is_learned = bool(self.settings) or rows_from == "training"
        return is_learned and rows_from != "held-out"

    @property
    def notices(self) -> list[str]:
        """What may have been misread in its file."""
        return self.text.notices if self.text else []

    def with_reading_of(self, data: Dataset | None) -> "SavedModel":
        """Remember the data's id columns and merges, unless it knows its training file's."""
        if data is None or data.reading is None:
            return self
        merges = data.reading.label_options.get("merge_labels", {})
        merges = {label: parts for label, parts in merges.items() if label in self.rules.labels}
        return replace(
            self,
            id_columns=self.id_columns or id_columns(data),
            merged_labels=merges | self.merged_labels,
        )

    def to_json(self) -> bytes:
        """Return a file to hand to others. It holds no value of a column that no rule reads."""
        settings = dict(self.settings)
        if isinstance(guidance := settings.get("guidance"), str):
            settings["guidance"] = trimmed_guidance(guidance, self.rules)
        return replace(self, rules=trimmed(self.rules), settings=settings).to_whole_json()

    def to_whole_json(self) -> bytes:
        """Return a file with every column's values and whole genomes, to store beside the data."""
        document = {
            "format": FORMAT,
            "version": VERSION,
            "learner": self.learner,
            "settings": self.settings,
            "classes": self.classes,
            "id_columns": self.id_columns,
            "merged_labels": self.merged_labels,
            **write_rule_set(self.rules),
            "track_record": write_track_record(self.track_record, self.rules),
        }
        return json.dumps(document, allow_nan=False).encode()

    def save(self, path: str | os.PathLike[str]) -> None:
        content = self.to_json()
        _check_size(content, Path(path).name)
        write_atomically(path, content)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "SavedModel":
        with Path(path).open("rb") as file:
            return cls.from_bytes(file.read(MAX_MODEL_BYTES + 1), Path(path).name)

    @classmethod
    def from_bytes(cls, content: bytes, name: str) -> "SavedModel":
        """Read JSON or a text of rules, whichever the content is. Errors call the file `name`."""
        _check_size(content, name)
        if content.lstrip(_BEFORE_JSON).startswith((b"{", b"[")):
            return cls.from_json(content, name)
        text = TextOfRules(content, name)
        rules = text.rules()
        classes = list(rules.labels) if rules.gives_one_class else None
        return cls(rules, classes=classes, text=text)

    @classmethod
    def from_json(cls, content: bytes, name: str) -> "SavedModel":
        _check_size(content, name)
        try:
            document = _decoded(content)
            if document["version"] > VERSION:
                raise DataError(
                    f"{name} has model format version {document['version']}. Upgrade rulescope "
                    "to open it."
                )
            return cls._from_document(upgraded_model(document))
        except JsonFaultError as fault:
            raise DataError(
                f"{name} is not a rulescope model, or is damaged: {fault}. Save or download the "
                "model again."
            ) from fault

    @classmethod
    def _from_document(cls, document: dict[str, Any]) -> "SavedModel":
        rules = read_rule_set(document)
        with reading("its classes"):
            classes = _read_classes(document["classes"], rules)
        with reading("its learner and settings"):
            learner, settings = document["learner"], document["settings"]
            require(isinstance(learner, str), "its learner has no name")
            require(isinstance(settings, dict), "its settings have no names")
            json.dumps(settings, allow_nan=False)  # Or else it could not be saved again.
        with reading("its id columns"):
            ids = names_in(document["id_columns"])
        with reading("its merged labels"):
            merges = {
                label: list(names_in(parts)) for label, parts in document["merged_labels"].items()
            }
        with reading("its track record"):
            track_record = read_track_record(document["track_record"], rules)
        return cls(
            rules=rules,
            learner=learner,
            settings=settings,
            classes=classes,
            id_columns=ids,
            merged_labels=merges,
            track_record=track_record,
        )


def _decoded(content: bytes) -> dict[str, Any]:
    """Return the JSON, if it says that it is a model of some version."""
    try:
        document = json.loads(content)
    except RecursionError:
        raise JsonFaultError(TOO_DEEP) from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno:,}, character {error.colno:,}"
        raise JsonFaultError(f"it is cut short or garbled at {place}") from error
    except ValueError as error:
        raise JsonFaultError("it is garbled") from error
    is_model = isinstance(document, dict) and document.get("format") == FORMAT
    require(is_model, "it holds something else")
    version = document.get("version")
    require(type(version) is int and version >= 1, "it has no format version")
    return document


def _read_classes(classes: Any, rules: RuleSet) -> list[Any] | None:
    if classes is None:
        return None
    # The "no" of a yes or no has no label, and nor has the lowest grade.
    matches_labels = isinstance(classes, list) and len(classes) - len(rules.labels) in (0, 1)
    require(matches_labels, "its classes differ from its labels")
    are_words = all(isinstance(value, str) for value in classes)
    are_numbers = all(isinstance(value, int | float) for value in classes)
    require(are_words or are_numbers, "its classes are neither all words nor all numbers")
    json.dumps(classes, allow_nan=False)  # Or else it could not be saved again.
    return classes


def _check_size(content: bytes, name: str) -> None:
    if len(content) > MAX_MODEL_BYTES:
        raise DataError(
            f"{name} is over the limit of {MAX_MODEL_BYTES >> 20} MiB for a model. "
            "Learn fewer rules, with a lower max_conditions."
        )
