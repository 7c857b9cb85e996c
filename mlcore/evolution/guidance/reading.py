"""Reading a run's guidance, and refusing what the learner cannot obey."""

from collections.abc import Collection, Iterator
from typing import cast

from mlcore.data.columns import Column
from mlcore.data.outcomes import OutcomeKind
from mlcore.evolution.settings import Settings
from mlcore.rules.guidance.statements import Ban, Guidance, Use
from mlcore.rules.guidance.text import keyword_of, read_guidance, where
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.voting import VOTING_KINDS, VotingName
from mlcore.support.errors import DataError


def guidance_for(
    settings: Settings,
    columns: tuple[Column, ...],
    labels: tuple[str, ...],
    outcome: OutcomeKind,
    signed: Collection[str] = (),
) -> Guidance:
    """Read the settings' guidance, or name the first line that is wrong or cannot be obeyed.

    The `signed` columns have a negative value, and so can turn a product round.
    """
    like = empty_model(settings, columns, labels, outcome)
    guidance = read_guidance(settings.guidance, like, signed)
    if refusals := list(_what_cannot_be_obeyed(guidance, settings, outcome)):
        line, cause = min(refusals)
        raise DataError(where(line) + cause)
    guidance.bans += _implied_bans(guidance.bans, labels, outcome)
    _check_kept_rules(guidance, settings.budget(len(labels)))
    return guidance


def empty_model(
    settings: Settings, columns: tuple[Column, ...], labels: tuple[str, ...], outcome: OutcomeKind
) -> RuleSet:
    """Return a model with no rules, of the kind that a run will learn."""
    is_a_list_of_classes = outcome == "classes" and not VOTING_KINDS[settings.voting].has_points
    voting = "class" if is_a_list_of_classes else cast(VotingName, settings.voting)
    return RuleSet((), columns, labels, (), voting)


def _what_cannot_be_obeyed(
    guidance: Guidance, settings: Settings, outcome: OutcomeKind
) -> Iterator[tuple[int, str]]:
    """Yield the number of each such line, and why."""
    voting = VOTING_KINDS[settings.voting]
    if settings.genome == "formulas":
        cause = "GEP-MLC's formulas cannot obey this. Take it out, or use GC-k."
        yield from ((ban.line, cause) for ban in guidance.bans if ban.labels or ban.use != Use.ANY)
        if guidance.longest:
            yield guidance.longest.line, cause
    if voting.is_ordered:
        cause = (
            "Where the first rule gives all labels, none can be guided by itself. "
            "Take this out, or use another voting."
        )
        yield from ((ban.line, cause) for ban in guidance.bans if ban.labels)
        yield from ((promise.line, cause) for promise in guidance.promises)
    for promise in guidance.promises:
        keyword = keyword_of(promise.measure)
        if outcome != "labels":
            cause = (
                f"These labels are {outcome}, which depend on each other, so {keyword} cannot be "
                "obeyed for one by itself. Take this out."
            )
            yield promise.line, cause
        if not (settings.final_selection or voting.has_points):
            yield promise.line, f"{keyword} needs the final selection. Switch that on."
    if guidance.unused >= guidance.columns.keys():
        yield guidance.bans[-1].line, "No column is left to learn from."


def _implied_bans(bans: list[Ban], labels: tuple[str, ...], outcome: OutcomeKind) -> list[Ban]:
    """Return the bans on other labels that a ban on one class or grade needs, to hold."""
    implied = []
    for ban in bans:
        for place in map(labels.index, ban.labels):
            earlier, later = labels[:place], labels[place + 1 :]
            if outcome == "classes":  # A rule for another class takes a row away from this one.
                implied.append(ban._replace(use=ban.use.turned(), labels=earlier + later))
            elif outcome == "grades" and later:  # A rule for a higher grade gives this one too.
                implied.append(ban._replace(labels=later))
    return implied


def _check_kept_rules(guidance: Guidance, budget: int) -> None:
    n_conditions = 0
    for line, rule in guidance.keeps:
        if other_line := guidance.broken_line(rule):
            raise DataError(
                f"{where(line)}This rule goes against line {other_line}. Change either."
            )
        n_conditions += rule.n_conditions
        if n_conditions > budget:
            raise DataError(
                f"{where(line)}The kept rules have more conditions than all rules together may. "
                "Keep fewer, or raise max_conditions."
            )
