"""An editor's size, steps and rule numbers, as the bytes that are stored with a model."""

from typing import NamedTuple

from mlcore.data.columns import Column
from mlcore.rules.editing import Version
from mlcore.rules.files.bundle import pack_rules, unpack_rules
from mlcore.rules.numbering import Numbering

Steps = tuple[list[Version], int]
"""As `Draft.steps`: every version from the learned one on, and the place of the one in force."""


class StoredEdits(NamedTuple):
    size: int | None
    """The chosen size's place. None stands for the recommended size, here and below."""
    steps_by_size: dict[int | None, Steps]
    numbering: Numbering
    """The numbers that rules have been given."""


def pack_edits(
    size: int | None, steps_by_size: dict[int | None, Steps], numbering: Numbering
) -> bytes:
    """All versions go into one bundle, which stores a rule once however many of them have it."""
    rule_sets = []
    drafts = []
    for draft_size, (versions, n_done) in steps_by_size.items():
        rule_sets += [version.whole for version in versions]
        drafts.append((draft_size, [version.off for version in versions], n_done))
    return pack_rules(rule_sets, {"size": size, "drafts": drafts, "numbering": vars(numbering)})


def unpack_edits(content: bytes, columns: tuple[Column, ...]) -> StoredEdits:
    """Raise ValueError if the parts do not agree, as in a damaged file."""
    rule_sets, about = unpack_rules(content, columns)
    remaining = iter(rule_sets)
    steps_by_size: dict[int | None, Steps] = {}
    for size, off_by_step, n_done in about["drafts"]:
        versions = [Version(next(remaining), tuple(off)) for off in off_by_step]
        if not 0 <= n_done < len(versions):
            raise ValueError("The step in force is not among the steps.")
        if not all(set(version.off) <= set(version.whole.numbers) for version in versions):
            raise ValueError("A rule that is switched off is not among the rules.")
        steps_by_size[size] = versions, n_done
    return StoredEdits(
        size=about["size"],
        steps_by_size=steps_by_size,
        numbering=Numbering.from_json(about["numbering"]),
    )
