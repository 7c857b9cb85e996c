"""Making a generation's individuals. Each proposer adds some, and local search improves a few."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mlcore.evolution.genomes.kind import GenomeKind
from mlcore.evolution.lineage import random_births
from mlcore.evolution.proposers.children import children
from mlcore.evolution.proposers.newcomers import newcomers
from mlcore.evolution.proposers.probes import probes
from mlcore.evolution.proposers.proposal import Proposal, Proposer, SearchRequest, Turn
from mlcore.evolution.proposers.survivors import survivors
from mlcore.evolution.subpopulations import Subpopulations
from mlcore.evolution.task import Task
from mlcore.kernels.rng import kernel_seed
from mlcore.support.arrays import Ints

# Survivors come first, so that they win a tie with a copy. Children fill the room that is left.
PROPOSERS: tuple[Proposer, ...] = survivors, newcomers, probes, children

_NOBODY = np.empty(0, np.int64)


class Brood(NamedTuple):
    """A generation before it is evaluated."""

    genomes: Ints
    births: Ints
    searched: Ints = _NOBODY
    """The individuals that were made for a purpose, and not by blind breeding alone."""
    newcomers: Ints = _NOBODY
    aims: Ints = _NOBODY
    """The consequent that each of the newcomers was made for."""


def first_brood(
    genome_kind: GenomeKind, task: Task, subpopulations: Subpopulations, random: Generator
) -> Brood:
    size = subpopulations.total_size
    genomes = genome_kind.random(size, task.settings.short_rules, kernel_seed(random))
    return Brood(genomes, random_births(0, size, genome_kind.shape))


def breed(turn: Turn) -> Brood:
    room = turn.subpopulations.total_size
    proposals = []
    for propose in PROPOSERS:
        proposal = propose(turn, room)
        proposals.append(proposal)
        if proposal.takes_room:
            room -= len(proposal.genomes)
    _search(turn, [(proposal, proposal.search) for proposal in proposals if proposal.search])
    return _joined(proposals)


def _search(turn: Turn, requests: list[tuple[Proposal, SearchRequest]]) -> None:
    """Carry out the local searches that proposals ask for, on their genomes and births."""
    rows_in_play = [
        turn.voting.rows_in_play(request.aims, request.parent_rules, turn.last, turn.random)
        for _, request in requests
    ]
    for (proposal, request), in_play in zip(requests, rows_in_play, strict=True):
        genomes = proposal.genomes[: len(request.aims)]
        before = genomes.copy()
        turn.local_search.improve(genomes, request.aims, in_play, request.effort, turn.random)
        changed = np.flatnonzero((genomes != before).any(axis=(1, 2)))
        proposal.births[changed] = request.births_if_changed[changed]


def _joined(proposals: list[Proposal]) -> Brood:
    searched, aimed, aims = [_NOBODY], [_NOBODY], [_NOBODY]
    start = 0
    for proposal in proposals:
        searched.append(np.arange(start, start + proposal.n_searched))
        if proposal.aims is not None:
            aimed.append(np.arange(start, start + len(proposal.aims)))
            aims.append(proposal.aims)
        start += len(proposal.genomes)
    return Brood(
        genomes=np.concatenate([proposal.genomes for proposal in proposals]),
        births=np.concatenate([proposal.births for proposal in proposals]),
        searched=np.concatenate(searched),
        newcomers=np.concatenate(aimed),
        aims=np.concatenate(aims),
    )
