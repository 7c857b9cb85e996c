"""A run's token competition for one consequent, as bands to draw: one for each winning rule."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from mlcore.evaluation.inspection import Inspection
from mlcore.evolution.genomes.kind import Decoder
from mlcore.evolution.lineage import Birth
from mlcore.evolution.token_holders import Game, Holder, follow_holders, winners_of
from mlcore.kernels.bitsets import count_rows
from mlcore.learners.gc_trainer import Trainer
from mlcore.rules.expressions import Expression, alternatives
from mlcore.rules.rule import Rule
from mlcore.rules.text.printing import expression_text
from mlcore.runs.jobs.origins import RuleOrigin
from mlcore.support.arrays import Bits, Floats, Ints
from mlcore.support.remembering import remembered

# More would be slivers. The 16 rules of a parity of five fit, with those that they replaced.
MOST_BANDS = 60
# The final selection drops idle conditions and rounds thresholds. What it leaves still counts as
# the rule that was bred, if this share of the training rows that meet either meet both.
NEARLY_THE_SAME = 0.9

Consequent = tuple[str, ...]
"""Its labels."""


class Band(NamedTuple):
    signature: int
    body: Expression
    origin: RuleOrigin
    n_held: Ints
    """Its tokens in each of the competition's generations. Shape (n_generations,)."""
    niche: int
    predecessor: str | None
    """Its IF part. `token_holders.py` explains this word, and the next."""
    took_over: bool

    @property
    def succeeds_its_parent(self) -> bool:
        return self.predecessor in self.origin.parents


class Competition(NamedTuple):
    consequent: Consequent
    generations: list[int]
    """Those in which it was played and recorded."""
    n_tokens: Ints
    """Shape (n_generations,), as has `held_by_others`."""
    bands: list[Band]
    """From the bottom of the stack up."""
    held_by_others: Ints
    """The tokens of the holders that have no band."""

    @property
    def n_unheld(self) -> Ints:
        """The tokens that no winner covers. Shape (n_generations,)."""
        return self.n_tokens - self.held_by_others - sum(band.n_held for band in self.bands)

    def place_of(self, generation: int) -> int:
        """Return the place of a generation, or else of the last recorded one before it."""
        return max(0, int(np.searchsorted(self.generations, generation, "right")) - 1)


class InModel(NamedTuple):
    number: int
    """The model's rule."""
    relation: Literal["the same", "refined into", "part of"]


class _Tokens(NamedTuple):
    place: int
    """Their consequent's, among those of the search."""
    rows: Bits


def consequents(trainer: Trainer, generation: int) -> list[Consequent]:
    """Return what a generation's rules competed for: labels and then sets, the commonest first."""
    tokens = _tokens_at(trainer, generation)
    return sorted(tokens, key=lambda labels: (len(labels) > 1, -count_rows(tokens[labels].rows)))


def competition(
    trainer: Trainer, winners: Mapping[int, Ints], consequent: Consequent
) -> Competition:
    """`winners` has what `Search.token_winners` returned, by generation."""
    kind, archive = trainer.genome_kind, trainer.token_search.state.archive
    games = {}
    for generation, (places, signatures) in sorted(winners.items()):
        if tokens := _tokens_at(trainer, generation).get(consequent):
            # A population that was bred again, by a later release, may lack some of them.
            known = [s for s in signatures[places == tokens.place].tolist() if s in archive.genomes]
            games[generation] = Game(tokens.rows, known)

    all_winners = winners_of(games.values())
    genomes = np.array([archive.genomes[each] for each in all_winners], np.int32)
    covers, _ = kind.express(genomes.reshape(-1, *kind.shape))
    holders = follow_holders(list(games.values()), dict(zip(all_winners, covers, strict=True)))

    drawn = _most_telling(holders)
    held_by_others = np.zeros(len(games), np.int64)
    for holder in holders:
        if holder.signature not in drawn:
            held_by_others += holder.n_held
    return Competition(
        consequent=consequent,
        generations=list(games),
        n_tokens=np.array([count_rows(game.tokens) for game in games.values()], np.int64),
        bands=[_band(holder, trainer) for holder in holders if holder.signature in drawn],
        held_by_others=held_by_others,
    )


def find_in_model(competition: Competition, model: Inspection) -> dict[int, InModel]:
    """Return, by a band's signature, the model's rule that it became."""
    rule_with: dict[Expression, Rule] = {}
    for rule in model.rules.numbered:
        if any(rule.votes.get(label, 0) > 0 for label in competition.consequent):
            # Rules about single words are joined into one, which each of them is then part of.
            for body in (rule.body, *alternatives(rule.body)):
                rule_with.setdefault(body, rule)
    if not (rule_with and competition.bands):
        return {}
    bodies = list(rule_with)
    likeness = _likeness([band.body for band in competition.bands], bodies, model)
    found = {}
    for band, to_each in zip(competition.bands, likeness, strict=True):
        if to_each.max() < NEARLY_THE_SAME:
            continue
        nearest = band.body if band.body in rule_with else bodies[to_each.argmax()]
        rule = rule_with[nearest]
        if band.body == rule.body:
            found[band.signature] = InModel(rule.number, "the same")
        elif nearest == rule.body:
            found[band.signature] = InModel(rule.number, "refined into")
        else:
            found[band.signature] = InModel(rule.number, "part of")
    return found


def _likeness(
    some: Sequence[Expression], others: Sequence[Expression], tried: Inspection
) -> Floats:
    """Return each pair's Jaccard index on the training rows. Shape (n_some, n_others)."""
    first, second = (
        tried.covers(bodies)[:, tried.split.train].astype(np.float32) for bodies in (some, others)
    )
    n_both = first @ second.T
    n_either = first.sum(axis=1)[:, None] + second.sum(axis=1) - n_both
    return n_both / n_either.clip(1)


def _most_telling(holders: list[Holder]) -> set[int]:
    """Return the signatures that get a band: the last generation's holders, then the largest."""

    def size(holder: Holder) -> int:
        return int(holder.n_held.sum())

    current = [holder for holder in holders if holder.n_held[-1]]
    current.sort(key=lambda holder: -holder.n_held[-1])
    ranked = [*current[: MOST_BANDS // 2], *sorted(holders, key=size, reverse=True)]
    return set(list(dict.fromkeys(holder.signature for holder in ranked))[:MOST_BANDS])


def _band(holder: Holder, trainer: Trainer) -> Band:
    body, origin = _archived_rule(trainer, holder.signature)
    predecessor = None
    if holder.predecessor is not None:
        predecessor_body, _ = _archived_rule(trainer, holder.predecessor)
        predecessor = expression_text(predecessor_body)
    return Band(
        signature=holder.signature,
        body=body,
        origin=origin,
        n_held=holder.n_held,
        niche=holder.niche,
        predecessor=predecessor,
        took_over=holder.took_over,
    )


# A page asks again at every tick, so what cannot change is remembered for as long as the engine is.


@remembered
def _archived_rule(trainer: Trainer, signature: int) -> tuple[Expression, RuleOrigin]:
    def body_of(genome: Ints) -> Expression:
        body, _ = _decoder(trainer).decode(genome)
        return body

    archive = trainer.token_search.state.archive
    birth = Birth.of(archive.births[signature], trainer.genome_kind.shape)
    return body_of(archive.genomes[signature]), RuleOrigin.of_birth(birth, body_of)


@remembered
def _decoder(trainer: Trainer) -> Decoder:
    return trainer.genome_kind.decoder(trainer.genome_kind.space.vocabulary)


def _tokens_at(trainer: Trainer, generation: int) -> dict[Consequent, _Tokens]:
    return _tokens_in_phase(trainer, trainer.token_search.state.phase_of(generation))


@remembered
def _tokens_in_phase(trainer: Trainer, first_generation: int) -> dict[Consequent, _Tokens]:
    search = trainer.token_search
    voting, names = search.voting_at(first_generation), search.task.guide.labels
    return {
        tuple(compress(names, gives)): _Tokens(place, voting.positives[place])
        for place, gives in enumerate(voting.labels)
        if gives.any()
    }
