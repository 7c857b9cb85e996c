"""Survivors: the best of the last generation live on unchanged, beside the new individuals."""

from mlcore.evolution.proposers.proposal import Proposal, Turn


def survivors(turn: Turn, room: int) -> Proposal:
    if not turn.task.parts.survivors:
        return Proposal.nobody(turn)
    return Proposal(turn.last.genomes[turn.alive], turn.last_births[turn.alive], takes_room=False)
