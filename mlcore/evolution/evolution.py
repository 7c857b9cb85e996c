"""A run's evolution: one search, or under weighted voting two side by side.

In each generation a search makes new individuals (`proposers`), scores their rules (`fitness`),
lets them compete for rows (`token_competition`), and archives the good ones (`archive`). Its
`voting` says what a good rule is. How a model is made from the archive is no concern of this stage.
"""

from dataclasses import replace

import numpy as np

from mlcore.evolution.archive import Archive, ArchivedRules
from mlcore.evolution.genomes.kind import GenomeKind
from mlcore.evolution.guidance.forbidden import ForbiddenVotes
from mlcore.evolution.progress import Progress
from mlcore.evolution.search import MISFIT, Search
from mlcore.evolution.settings import Settings
from mlcore.evolution.state import SearchState, State
from mlcore.evolution.task import Task
from mlcore.evolution.voting.kinds import VOTINGS
from mlcore.support.errors import DataError


class Evolution:
    """A run's searches, which breed their generations in step."""

    def __init__(
        self, genome_kind: GenomeKind, forbidden: ForbiddenVotes, task: Task, state: State
    ) -> None:
        """Take up a state, which is changed in place. A new one still lacks generation 0."""
        self._genome_shape = genome_kind.shape
        of_each = _settings_of_each_search(task.settings)
        if not state.history:
            state.searches = [SearchState(state.main.seed + n) for n in range(len(of_each))]
        are_in_step = all(search.generation == state.generation for search in state.searches)
        if not are_in_step or len(state.searches) > len(of_each):
            raise DataError(MISFIT)
        # A stored run may have no companion. It then goes on without.
        self.searches = [
            Search(genome_kind, forbidden, task.under(settings), search_state)
            for settings, search_state in zip(of_each, state.searches, strict=False)
        ]

    @property
    def main(self) -> Search:
        """The search under the run's own voting."""
        return self.searches[0]

    def step(self, settings: Settings) -> None:
        """Let each search breed a generation. If a check-in ends that, discard this object."""
        jobs = list(zip(self.searches, _settings_of_each_search(settings), strict=False))
        rows = self.main.task.workers.map(lambda job: Search.breed_generation(*job), jobs)
        # The main history is the run's. But boosting always finds a little more, so a companion
        # tells better when there is nothing left to find.
        rows[0] |= {name: rows[-1][name] for name in Progress._fields}
        # The run has reached a generation once its main history says so, so that comes last.
        for search, row in reversed(list(zip(self.searches, rows, strict=True))):
            search.state.history.append(row)

    def archived_rules(self, generations: slice) -> ArchivedRules:
        """Return the rules that any search archived in some generations, each once."""
        archive_of: dict[int, Archive] = {}
        for search in reversed(self.searches):  # Where both have a rule, the main one's is used.
            archive = search.state.archive
            archive_of |= dict.fromkeys(archive.signatures(generations), archive)
        genomes = [archive.genomes[signature] for signature, archive in archive_of.items()]
        signatures = np.array(list(archive_of), np.int64)
        token_archive = self.searches[-1].state.archive
        return ArchivedRules(
            genomes=np.array(genomes, np.int32).reshape(-1, *self._genome_shape),
            births=[archive.births[signature] for signature, archive in archive_of.items()],
            only_consequents=self.main.subpopulations.only_consequents(signatures),
            births_of_token_winners={
                signature: token_archive.births[signature]
                for signature in token_archive.signatures(generations)
            },
        )


def _settings_of_each_search(settings: Settings) -> list[Settings]:
    companion_voting = VOTINGS[settings.voting].companion
    if companion_voting is None:
        return [settings]
    # A scorecard is always selected, and judges labels one by one. So its companion must search
    # for that, whatever these two switches say.
    companion = replace(
        settings, voting=companion_voting, contains_consequents=True, final_selection=True
    )
    return [settings, companion]
