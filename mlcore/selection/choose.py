"""From an archive to a model of each size: the refiners in turn, and then a selector."""

from collections.abc import Sequence

import numpy as np

from mlcore.evolution.archive import ArchivedRules
from mlcore.evolution.genomes.kind import GenomeKind
from mlcore.evolution.guidance.forbidden import ForbiddenVotes
from mlcore.evolution.lineage import GENERATION, UNKNOWN
from mlcore.evolution.task import Task
from mlcore.selection.draft import Candidates, Refiner, SelectionDraft
from mlcore.selection.pool import Pool
from mlcore.selection.refiners.precision_range import add_rules_for_promises
from mlcore.selection.refiners.pruning import prune_conditions
from mlcore.selection.refiners.rounding import round_thresholds
from mlcore.selection.refiners.sharpening import sharpen_thresholds
from mlcore.selection.refiners.single_conditions import add_single_conditions
from mlcore.selection.refiners.steadying import steady_noisy_labels
from mlcore.selection.refiners.unlearnable import set_aside_unlearnable_labels
from mlcore.selection.rule_path import RulePath
from mlcore.selection.selectors.kinds import select_rules
from mlcore.selection.sizes import Selector
from mlcore.selection.writing import RuleWriter

# The first five work on all candidates. The last two ask what would be chosen, and improve that.
REFINERS: tuple[Refiner, ...] = (
    add_rules_for_promises,
    prune_conditions,
    add_single_conditions,
    round_thresholds,
    set_aside_unlearnable_labels,
    steady_noisy_labels,
    sharpen_thresholds,
)


def choose_rules(
    archived: ArchivedRules,
    genome_kind: GenomeKind,
    forbidden: ForbiddenVotes,
    task: Task,
    generation: int,
    refiners: Sequence[Refiner] = REFINERS,
    selector: Selector = select_rules,
) -> RulePath:
    draft = SelectionDraft(
        task=task,
        genome_kind=genome_kind,
        forbidden=forbidden,
        selector=selector,
        candidates=_candidates(archived, genome_kind, forbidden),
    )
    for refine in refiners:
        draft = refine(draft)
    candidates = _with_one_birth_each(draft.candidates, archived, genome_kind)
    return RulePath(
        recommended=draft.sizes.recommended(),
        other_sizes=draft.other_sizes or draft.sizes.others,
        writer=RuleWriter(candidates, genome_kind, draft.task),
        generation=generation,
    )


def _with_one_birth_each(
    candidates: Candidates, archived: ArchivedRules, genome_kind: GenomeKind
) -> Candidates:
    """Give a bred candidate that has won tokens the birth that it has there.

    It may have come with another: both searches bred it, or it was pruned from a longer rule.
    """
    signatures = genome_kind.signatures(candidates.genomes).tolist()
    births = list(candidates.births)
    for place, signature in enumerate(signatures):
        if births[place][GENERATION] != UNKNOWN:
            births[place] = archived.births_of_token_winners.get(signature, births[place])
    return candidates._replace(births=births)


def _candidates(
    archived: ArchivedRules, genome_kind: GenomeKind, forbidden: ForbiddenVotes
) -> Candidates:
    """Return the archived rules that the guidance allows some vote, with their covers."""
    genomes, births = archived.genomes, archived.births
    covers, lengths = genome_kind.express(genomes)
    pool = Pool(covers, lengths, archived.only_consequents, forbidden.of(genomes, lengths))
    if pool.forbidden.shape[1]:
        may_vote = np.flatnonzero(~pool.forbidden.all(axis=1))
        pool, genomes = pool.only(may_vote), genomes[may_vote]
        births = [births[place] for place in may_vote.tolist()]
    return Candidates(pool, genomes, births, genome_kind.space.vocabulary)
