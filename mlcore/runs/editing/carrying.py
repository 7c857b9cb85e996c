"""Carrying edits from one size of a rule set to another.

Each size has its own rules, though most of them recur, and its own scale of points. So an edit is
not replayed. What became of each learned rule is looked up by the rule's IF part and labels.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple

from mlcore.rules.editing import Draft, Version
from mlcore.rules.expressions import alternatives
from mlcore.rules.ruleset import Rule, RuleSet


class _SwitchedRule(NamedTuple):
    """A rule, and whether it is switched off."""

    rule: Rule
    is_off: bool


class _Fate(NamedTuple):
    """What became of a learned rule."""

    learned: Rule
    now: Rule
    is_off: bool
    source: RuleSet
    """The size that it was learned at, whose scale its points are on."""


def carry_edits(sources: Sequence[Draft], target: Draft) -> None:
    """Make in `target`, as one step, the edits that were made at other sizes, the latest last.

    A learned rule becomes what it became in the latest source that has it. So a rule stays switched
    off even if the sizes that were chosen in between lack it. Added rules and the decision come
    from the latest source.
    """
    learned, latest = target.learned, sources[-1]
    fates = [fate for source in reversed(sources) for fate in _fates(source)]
    carried = [_carried(rule, fates, learned) for rule in learned.numbered]
    _, added_to_latest = _learned_and_added(latest)
    added = [
        _SwitchedRule(latest.learned.rescaled(rule, learned.points_per_logit), is_off)
        for rule, is_off in added_to_latest
    ]
    all_rules = added + carried if learned.voting_kind.is_ordered else carried + added

    # These are two steps of a draft, so they are made on a copy, and then taken over as one.
    edited = copy(target)
    edited.restore(_version_of(all_rules, learned))
    edited.decide_by(latest.rules.decision)
    has_other_rules = _all_rules(edited) != _all_rules(target)
    if has_other_rules or edited.rules.decision != target.rules.decision:
        target.restore(edited.version)


def _carried(rule: Rule, fates: Sequence[_Fate], target: RuleSet) -> _SwitchedRule:
    """Return what a rule of `target` becomes. The first of `fates` that is about it decides."""
    related = [fate for fate in fates if _share_a_label(fate.learned, rule)]
    fate = next((fate for fate in related if fate.learned.body == rule.body), None)
    if fate is None:
        # Searches for words are joined into one rule, and each size joins other ones. So a rule
        # goes off if it shares a search with one that is off.
        parts_off = {
            part for other in related if other.is_off for part in alternatives(other.learned.body)
        }
        return _SwitchedRule(rule, is_off=not parts_off.isdisjoint(alternatives(rule.body)))
    if fate.now == fate.learned:
        return _SwitchedRule(rule, fate.is_off)
    edited = replace(fate.now, number=rule.number)
    if target.voting_kind.has_points and edited.votes == fate.learned.votes:
        # Only its IF part was changed. Points are fitted to the other rules, so this size's stay.
        edited = replace(edited, labels=rule.labels, weights=rule.weights)
    else:
        edited = fate.source.rescaled(edited, target.points_per_logit)
    return _SwitchedRule(edited, fate.is_off)


def _fates(draft: Draft) -> list[_Fate]:
    as_they_stand, _ = _learned_and_added(draft)
    return [
        _Fate(learned=learned, now=now, is_off=is_off, source=draft.learned)
        for learned, (now, is_off) in zip(draft.learned, as_they_stand, strict=True)
    ]


def _learned_and_added(draft: Draft) -> tuple[list[_SwitchedRule], list[_SwitchedRule]]:
    """Part a draft's rules. `Draft.add` puts a new one last, or first if the order matters."""
    all_rules = _all_rules(draft)
    n_learned = len(draft.learned)
    if draft.learned.voting_kind.is_ordered:
        n_added = len(all_rules) - n_learned
        return all_rules[n_added:], all_rules[:n_added]
    return all_rules[:n_learned], all_rules[n_learned:]


def _all_rules(draft: Draft) -> list[_SwitchedRule]:
    version = draft.version
    return [_SwitchedRule(rule, rule.number in version.off) for rule in version.whole.numbered]


def _version_of(all_rules: Sequence[_SwitchedRule], learned: RuleSet) -> Version:
    whole = learned.with_rules(each.rule for each in all_rules)
    numbered = zip(whole.numbers, all_rules, strict=True)
    return Version(whole, off=tuple(number for number, each in numbered if each.is_off))


def _share_a_label(one: Rule, other: Rule) -> bool:
    """Two rules that give no label count as sharing one."""
    return one.labels == other.labels or not set(one.labels).isdisjoint(other.labels)
