"""Carrying edits from one size of a rule set to another."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple

from mlcore.rules.editing import Draft, Version
from mlcore.rules.expressions import alternatives
from mlcore.rules.ruleset import Rule, RuleSet


class _Line(NamedTuple):
    """A rule in the list, as it now stands."""

    rule: Rule
    is_off: bool = False


class _Fate(NamedTuple):
    """What became of a learned rule."""

    learned: Rule
    now: _Line
    source: RuleSet
    """The size that it was learned at, whose scale its points are on."""


def carry_edits(sources: Sequence[Draft], target: Draft) -> None:
    """Make in `target`, as one step, the edits that were made at other sizes, the latest last.

    A learned rule becomes what it became in the latest source that has it. So a rule stays switched
    off even if the sizes that were chosen in between lack it. Added rules and the decision come
    from the latest source. Each size may have its own scale, so typed points are converted.
    """
    learned, latest = target.learned, sources[-1]
    fates = [fate for source in reversed(sources) for fate in _fates(source)]
    lines = [_carried(rule, fates, learned) for rule in learned.numbered]
    _, added = _learned_and_added(latest)
    added = [_rescaled(line, latest.learned, learned) for line in added]
    lines = added + lines if learned.voting_kind.is_ordered else lines + added

    trial = copy(target)
    trial.restore(_version_of(lines, learned))
    trial.decide_by(latest.rules.decision)
    if (_lines(trial), trial.rules.decision) != (_lines(target), target.rules.decision):
        target.restore(trial.version)


def _carried(rule: Rule, fates: Sequence[_Fate], target: RuleSet) -> _Line:
    """Return what a rule of `target` becomes. The first of `fates` that is about it decides."""
    related = [fate for fate in fates if _share_a_label(fate.learned, rule)]
    same = next((fate for fate in related if fate.learned.body == rule.body), None)
    if same is None:
        # Searches for words are joined into one rule, and each size joins other ones.
        parts = set(alternatives(rule.body))
        is_off = any(f.now.is_off and parts & set(alternatives(f.learned.body)) for f in related)
        return _Line(rule, is_off)
    edited = same.now.rule
    if edited == same.learned:
        return same.now._replace(rule=rule)
    edited = replace(edited, number=rule.number)
    if target.voting_kind.has_points and edited.votes == same.learned.votes:
        # Only its IF was changed. Points are fitted to the other rules, so this size's stay.
        return same.now._replace(rule=replace(edited, labels=rule.labels, weights=rule.weights))
    return _rescaled(same.now._replace(rule=edited), same.source, target)


def _rescaled(line: _Line, source: RuleSet, target: RuleSet) -> _Line:
    return line._replace(rule=source.rescaled(line.rule, target.points_per_logit))


def _fates(draft: Draft) -> list[_Fate]:
    lines, _ = _learned_and_added(draft)
    pairs = zip(draft.learned, lines, strict=True)
    return [_Fate(learned=rule, now=line, source=draft.learned) for rule, line in pairs]


def _learned_and_added(draft: Draft) -> tuple[list[_Line], list[_Line]]:
    """A new rule is put last, or first if the order matters: see `Draft.add`."""
    lines, n_learned = _lines(draft), len(draft.learned)
    if draft.learned.voting_kind.is_ordered:
        n_added = len(lines) - n_learned
        return lines[n_added:], lines[:n_added]
    return lines[:n_learned], lines[n_learned:]


def _lines(draft: Draft) -> list[_Line]:
    """Return all of a draft's rules, on or off."""
    version = draft.version
    return [_Line(rule, rule.number in version.off) for rule in version.whole.numbered]


def _version_of(lines: Sequence[_Line], learned: RuleSet) -> Version:
    whole = learned.with_rules(line.rule for line in lines)
    pairs = zip(whole.numbers, lines, strict=True)
    return Version(whole, tuple(number for number, line in pairs if line.is_off))


def _share_a_label(one: Rule, other: Rule) -> bool:
    """Two rules that give no label count as sharing one."""
    return one.labels == other.labels or not set(one.labels).isdisjoint(other.labels)
