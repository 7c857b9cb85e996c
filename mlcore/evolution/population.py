"""One generation, evaluated."""

from typing import NamedTuple

import numpy as np

from mlcore.kernels.compiling import kernel, routine
from mlcore.support.arrays import Bits, Flags, Floats, Ints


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

    is_winner: Flags
    """Whether each rule is a token winner for any consequent. Shape (n_rules,)."""
    best_fitness: Floats
    """Each rule's highest, over the consequents. So is the next."""
    best_corrected: Floats


class Census(NamedTuple):
    """Each rule of a generation, judged on the consequent that it is fittest for."""

    precision: Floats
    recall: Floats
    winner: Flags
    """Whether it is a token winner."""


@kernel
def number_rules(signatures: Ints, last_signatures: Ints) -> tuple[Ints, Ints, Ints]:
    """Number the individuals' distinct signatures in the order in which they first occur.

    Return each individual's rule, each rule's first individual, and each rule's place among the
    distinct `last_signatures`, or -1.
    """
    # A hash table that is at most half full. Signatures are hashes already.
    n_slots = 2 * (len(signatures) + len(last_signatures)) + 1
    keys, is_taken = np.empty(n_slots, np.int64), np.zeros(n_slots, np.bool_)
    rule_in_slot, last_in_slot = np.full(n_slots, -1), np.full(n_slots, -1)
    for place in range(len(last_signatures)):
        last_in_slot[_slot_of(last_signatures[place], keys, is_taken)] = place

    rule_of = np.empty(len(signatures), np.int64)
    first_individual = np.empty(len(signatures), np.int64)
    place_in_last = np.empty(len(signatures), np.int64)
    n_rules = 0
    for individual in range(len(signatures)):
        slot = _slot_of(signatures[individual], keys, is_taken)
        if rule_in_slot[slot] < 0:
            rule_in_slot[slot] = n_rules
            first_individual[n_rules] = individual
            place_in_last[n_rules] = last_in_slot[slot]
            n_rules += 1
        rule_of[individual] = rule_in_slot[slot]
    return rule_of, first_individual[:n_rules], place_in_last[:n_rules]


@routine
def _slot_of(key: int, keys: Ints, is_taken: Flags) -> int:
    """Find a key in the table, or give it the next free slot."""
    slot = key % len(keys)
    while is_taken[slot] and keys[slot] != key:
        slot = (slot + 1) % len(keys)
    keys[slot] = key
    is_taken[slot] = True
    return slot
