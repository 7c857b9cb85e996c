"""Guidance, tried on the training rows, and checked against what a learner can obey."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
from scipy import sparse

from mlcore.data.columns import Column
from mlcore.data.encoding import EncodedFeatures
from mlcore.data.outcomes import Outcome, outcome_of
from mlcore.evolution.settings import Settings
from mlcore.features.flags import own_columns
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints, pack
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.guidance import Ban, Guidance, Promise, Use
from mlcore.rules.guidance_text import read_guidance, where
from mlcore.rules.ruleset import Rule, RuleSet
from mlcore.rules.voting import VOTING_KINDS, VotingName
from mlcore.support.errors import DataError


class KeptVotes(NamedTuple):
    """Each label of each kept rule."""

    covers: Bits
    labels: Ints
    points: Floats
    """NaN where they are left to be learned."""


class Guide(NamedTuple):
    guidance: Guidance
    labels: tuple[str, ...]
    outcome: Outcome
    kept: tuple[Rule, ...]
    votes: KeptVotes
    """Empty where the first rule decides, since the rows of kept rules are then left out."""
    rows: Flags
    """The training rows that are left to learn from."""

    @property
    def n_kept_conditions(self) -> int:
        return sum(rule.n_conditions for rule in self.kept)

    @property
    def longest(self) -> int:
        return min(own.conditions, 10_000) if (own := self.guidance.longest) else 10_000

    @property
    def promised(self) -> dict[int, list[Promise]]:
        """The promises, by the place of their label."""
        found: dict[int, list[Promise]] = {}
        for promise in self.guidance.promises:
            found.setdefault(self.labels.index(promise.label), []).append(promise)
        return found

    @property
    def is_guided(self) -> Flags:
        """Mark the labels that have bans of their own."""
        own = {label for ban in self.guidance.bans for label in ban.labels}
        return np.array([label in own for label in self.labels])

    def granted(self, label_rows: Bits) -> Bits:
        """Return, for each label, the rows that kept rules give it to."""
        granted = np.zeros_like(label_rows)
        np.bitwise_or.at(granted, self.votes.labels, self.votes.covers)
        return granted

    def usable(self, table: EncodedFeatures) -> EncodedFeatures:
        """Empty the columns that no rule may read, so that they shape no threshold or law."""
        if unused := self.guidance.unused:
            is_used = np.array([column.name not in unused for column in table.columns])
            matrix = sparse.csc_array(table.matrix, copy=True)
            matrix.data[~is_used.repeat(np.diff(matrix.indptr))] = 0
            matrix.eliminate_zeros()
            table = table._replace(matrix=matrix)
        return table.rows(np.flatnonzero(self.rows))


def guidance_for(
    settings: Settings,
    columns: tuple[Column, ...],
    labels: tuple[str, ...],
    outcome: Outcome,
    signed: Collection[str] = (),
) -> Guidance:
    """Read the settings' guidance, or name the line that is wrong or cannot be obeyed."""
    like = _no_rules(settings, columns, labels, outcome)
    guidance = read_guidance(settings.guidance, like, signed)
    _refuse_what_cannot_be_obeyed(guidance, settings, outcome)
    guidance.bans += _implied_bans(guidance.bans, labels, outcome)
    _check_kept(guidance, settings.budget(len(labels)))
    return guidance


def _no_rules(
    settings: Settings, columns: tuple[Column, ...], labels: tuple[str, ...], outcome: Outcome
) -> RuleSet:
    is_list = outcome == "classes" and not VOTING_KINDS[settings.voting].has_points
    voting = "class" if is_list else cast(VotingName, settings.voting)
    return RuleSet((), columns, labels, (), voting)


def guide_for(
    settings: Settings,
    table: EncodedFeatures,
    labels: tuple[str, ...],
    Y: Flags,
    known: Flags,
    X: object,
    rows: Ints,
) -> Guide:
    """The table and the labels are those of some `rows` of X, which kept rules are tried on."""
    columns, outcome = own_columns(table.columns), outcome_of(labels, Y, known)
    like, guidance = _no_rules(settings, columns, labels, outcome), Guidance()
    if settings.guidance:
        guidance = guidance_for(settings, columns, labels, outcome, _signed(table))
    kept, covers = [rule for _, rule in guidance.keeps], np.zeros((0, len(Y)), bool)
    if kept:
        covers = CoverCache(X, columns).covers([rule.body for rule in kept])[:, rows]
        covers = like.heard(covers.T).T
    places = {label: place for place, label in enumerate(labels)}
    if not like.voting_kind.has_points:
        for place, (rule, cover) in enumerate(zip(kept, covers, strict=True)):
            own = np.ix_(cover, np.array([places[label] for label in rule.labels], int))
            chances = (Y[own].sum(axis=0) + 0.5) / (known[own].sum(axis=0) + 1)
            kept[place] = replace(rule, weights=tuple(chances.round(4).clip(1e-4).tolist()))
    left, voters = np.ones(len(Y), bool), kept
    if like.voting_kind.is_ordered:
        left[covers.any(axis=0)], voters = False, []
        if not left.any():
            line = where(guidance.keeps[-1].line)
            raise DataError(f"{line}The kept rules decide every row, so nothing is left to learn.")
    votes = KeptVotes(
        pack(covers[: len(voters), left]).repeat([len(rule.labels) for rule in voters], axis=0),
        np.array([places[label] for rule in voters for label in rule.labels], np.int64),
        np.array([weight for rule in voters for weight in rule.weights], float),
    )
    return Guide(guidance, labels, outcome, tuple(kept), votes, left)


def _signed(table: EncodedFeatures) -> set[str]:
    places = table.matrix.indptr.searchsorted(np.flatnonzero(table.matrix.data < 0), "right") - 1
    return {table.columns[place].name for place in np.unique(places)}


def _refuse_what_cannot_be_obeyed(guidance: Guidance, settings: Settings, outcome: Outcome) -> None:
    kind, refusals = VOTING_KINDS[settings.voting], list[tuple[int, str]]()
    if settings.genome == "formulas":
        cause = "GEP-MLC's formulas cannot obey this. Take it out, or use GC-k."
        refusals += [(b.line, cause) for b in guidance.bans if b.labels or b.use != Use.ANY]
        refusals += [(own.line, cause) for own in [guidance.longest] if own]
    if kind.is_ordered:
        cause = "Where the first rule gives all labels, none can be guided by itself. "
        cause += "Take this out, or use another voting."
        own_lines = [ban.line for ban in guidance.bans if ban.labels]
        own_lines += [promise.line for promise in guidance.promises]
        refusals += [(line, cause) for line in own_lines]
    if outcome != "labels":
        cause = f"These labels are {outcome}, which depend on each other, so none can be promised "
        refusals += [(p.line, f"{cause}a {p.measure}. Take this out.") for p in guidance.promises]
    if not (settings.final_selection or kind.has_points):
        cause = "PRECISION and RECALL need the final selection. Switch that on."
        refusals += [(own.line, cause) for own in guidance.promises]
    if guidance.unused >= guidance.columns.keys():
        refusals.append((guidance.bans[-1].line, "No column is left to learn from."))
    if refusals:
        line, cause = min(refusals)
        raise DataError(where(line) + cause)


def _implied_bans(bans: list[Ban], labels: tuple[str, ...], outcome: Outcome) -> list[Ban]:
    """A rule for a higher grade gives the lower ones. One for another class takes a row away."""
    implied = []
    for ban in bans if outcome != "labels" else ():
        for label in ban.labels:
            place = labels.index(label)
            if outcome == "classes":
                others = labels[:place] + labels[place + 1 :]
                implied.append(ban._replace(use=ban.use.turned(), labels=others))
            elif higher := labels[place + 1 :]:
                implied.append(ban._replace(labels=higher))
    return implied


def _check_kept(guidance: Guidance, budget: int) -> None:
    for line, rule in guidance.keeps:
        if other := guidance.broken_line(rule):
            raise DataError(f"{where(line)}This rule goes against line {other}. Change either.")
        if (budget := budget - rule.n_conditions) < 0:
            raise DataError(
                f"{where(line)}The kept rules have more conditions than all rules together may. "
                "Keep fewer, or raise max_conditions."
            )
