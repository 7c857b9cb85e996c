"""A run's guidance, with its kept rules tried on the training rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlcore.data.encoding import EncodedFeatures
from mlcore.data.outcomes import OutcomeKind, outcome_of
from mlcore.evolution.guidance.reading import empty_model, guidance_for
from mlcore.evolution.settings import Settings
from mlcore.features.derived import user_columns
from mlcore.kernels.bitsets import pack
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.estimates import as_weights, estimated_rate
from mlcore.rules.guidance.statements import Guidance, Promise, PromiseMeasure
from mlcore.rules.guidance.text import where
from mlcore.rules.ruleset import Rule
from mlcore.support.arrays import Bits, Flags, Floats, Ints
from mlcore.support.errors import DataError

# More conditions than any genome has room for.
NO_LIMIT = 10_000


class KeptVotes(NamedTuple):
    """A *vote* is one label of one rule. These are the kept rules', rule after rule."""

    covers: Bits
    """Shape (n_votes, n_words)."""
    labels: Ints
    points: Floats
    """NaN where they are left to be learned."""
    lines: Ints
    """Where the guidance keeps each one's rule."""


class Guide(NamedTuple):
    guidance: Guidance
    labels: tuple[str, ...]
    outcome: OutcomeKind
    kept_rules: tuple[Rule, ...]
    kept_votes: KeptVotes
    """Empty where the first rule decides, since the rows of kept rules are then left out."""
    rows: Flags
    """Which training rows are left to learn from. Shape (n_rows,)."""
    promises: dict[int, dict[PromiseMeasure, Promise]]
    """Those that apply to each label that has any, by its place."""

    @property
    def n_kept_conditions(self) -> int:
        return sum(rule.n_conditions for rule in self.kept_rules)

    @property
    def longest(self) -> int:
        """The most conditions that one rule may have."""
        limit = self.guidance.longest
        return min(limit.conditions, NO_LIMIT) if limit else NO_LIMIT

    @property
    def has_own_bans(self) -> Flags:
        """Mark the labels that some ban names. Shape (n_labels,)."""
        named = {label for ban in self.guidance.bans for label in ban.labels}
        return np.array([label in named for label in self.labels])

    def usable_part(self, table: EncodedFeatures) -> EncodedFeatures:
        """Return the rows that are left, with the columns emptied that no rule may read.

        So those shape no threshold and no law either.
        """
        if unused := self.guidance.unused:
            is_unused = np.array([column.name in unused for column in table.columns])
            matrix = sparse.csc_array(table.matrix, copy=True)
            matrix.data[is_unused.repeat(np.diff(matrix.indptr))] = 0
            matrix.eliminate_zeros()
            table = table._replace(matrix=matrix)
        return table.rows(np.flatnonzero(self.rows))


def guide_for(
    settings: Settings,
    table: EncodedFeatures,
    labels: tuple[str, ...],
    Y: Flags,
    known: Flags,
    X: object,
    rows: Ints,
) -> Guide:
    """The table, Y and `known` are of some `rows` of X, which the kept rules are tried on."""
    columns, outcome = user_columns(table.columns), outcome_of(labels, Y, known)
    guidance = Guidance()
    if settings.guidance:
        signed = {table.columns[place].name for place in table.columns_where(table.matrix.data < 0)}
        guidance = guidance_for(settings, columns, labels, outcome, signed)
    model = empty_model(settings, columns, labels, outcome)
    places = {label: place for place, label in enumerate(labels)}

    kept_rules = [keep.rule for keep in guidance.keeps]
    covers = np.zeros((0, len(Y)), bool)
    if kept_rules:
        fired = CoverCache(X, columns).covers([rule.body for rule in kept_rules])[:, rows]
        covers = model.heard(fired.T).T
    if not model.voting_kind.has_points:  # Then a rule's weights are its labels' probabilities.
        for number, rule in enumerate(kept_rules):
            cells = np.ix_(covers[number], np.array([places[name] for name in rule.labels], int))
            rates = estimated_rate(Y[cells].sum(axis=0), known[cells].sum(axis=0))
            kept_rules[number] = replace(rule, weights=tuple(as_weights(rates).tolist()))

    is_left, voters = np.ones(len(Y), bool), kept_rules
    if model.voting_kind.is_ordered:  # The kept rules come first, and alone decide their rows.
        is_left, voters = ~np.asarray(covers.any(axis=0)), []
        if not is_left.any():
            line = where(guidance.keeps[-1].line)
            raise DataError(f"{line}The kept rules decide every row, so nothing is left to learn.")
    votes_of_each = [len(rule.labels) for rule in voters]
    kept_votes = KeptVotes(
        covers=pack(covers[: len(voters), is_left]).repeat(votes_of_each, axis=0),
        labels=np.array([places[name] for rule in voters for name in rule.labels], np.int64),
        points=np.array([weight for rule in voters for weight in rule.weights], float),
        lines=np.repeat([keep.line for keep in guidance.keeps[: len(voters)]], votes_of_each),
    )
    promises = {place: guidance.promises_for(label) for label, place in places.items()}
    return Guide(
        guidance=guidance,
        labels=labels,
        outcome=outcome,
        kept_rules=tuple(kept_rules),
        kept_votes=kept_votes,
        rows=is_left,
        promises={place: its_own for place, its_own in promises.items() if its_own},
    )
