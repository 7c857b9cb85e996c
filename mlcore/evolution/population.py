"""One generation, evaluated."""

from typing import NamedTuple

import numpy as np

from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints


class Population(NamedTuple):
    """An *individual* is a genome. Those that express the same rule share that rule's figures.

    A rule's *signature* is a hash of what it says, and its *cover* the rows that meet it.
    """

    genomes: Ints
    """Shape (n_individuals, n_genes, gene_length)."""
    rule_of: Ints
    """Each individual's rule, as a place in the arrays below. Shape (n_individuals,)."""

    signatures: Ints
    """Shape (n_rules,), as have the next two."""
    first_individual: Ints
    """The earliest individual with each rule. Any later one is a copy."""
    lengths: Ints
    """Each rule's number of conditions."""
    covers: Bits
    """Shape (n_rules, n_words)."""
    forbidden: Flags
    """Shape (n_rules, n_consequents), or (n_rules, 0) if the guidance forbids nothing."""
    fitness: Floats
    """Shape (n_rules, n_consequents)."""

    corrected: Floats
    """The fitness after token competition. Shape (n_consequents, n_rules)."""
    wins: Flags
    """Whether a rule is a token winner for a consequent. Shape (n_consequents, n_rules)."""

    @property
    def winners(self) -> Flags:
        """Mark the rules that are token winners for some consequent. Shape (n_rules,)."""
        return np.asarray(self.wins.any(axis=0))


class Census(NamedTuple):
    """Each rule of a generation, judged on the consequent that it is fittest for."""

    precision: Floats
    recall: Floats
    winner: Flags
    """Whether it is a token winner."""
