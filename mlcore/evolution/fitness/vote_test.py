"""The test that every learned vote must pass: `chance.py`, applied to the rows of one cover.

A search can make about (2m)^L rules of L conditions from m independent comparisons and their
opposites. So a rule's first label needs L × ln 2m nats of evidence. Once the rule is there, a
further label is only one try among the labels, for or against.
"""

from typing import NamedTuple

import numpy as np

from mlcore import chance
from mlcore.evolution.fitness.counting import HitCounter, count_hits, count_known
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import count_rows, pack
from mlcore.kernels.compiling import inlined, kernel, routine
from mlcore.support.arrays import Bits, Flags, Floats, Ints


class VoteTest(NamedTuple):
    """Its arrays of numbers have shape (n_labels,)."""

    labels: HitCounter
    n_known: Ints
    is_learnable: Flags
    """No rule may vote on the others."""
    condition_bar: float
    further_label_bar: float
    extra_copies: Bits
    """How many other rows are copies of each row, in binary: set d has the rows whose digit d is 1.

    Shape (n_digits, n_words). Without weights there are no digits.
    """
    label_copies: Floats
    """The `copies` of each label's rows, or those of the rows without it if they are more."""

    @staticmethod
    def of(
        labels: HitCounter,
        known_rows: Bits,
        is_learnable: Flags,
        copies_of_row: Ints,
        n_tries: float,
    ) -> "VoteTest":
        extra = copies_of_row - 1
        digits = np.arange(int(extra.max()).bit_length())
        extra_copies = pack((extra >> digits[:, None] & 1).astype(bool))

        sides = np.array([labels.positives, known_rows ^ labels.positives])
        extra_in_sides = sum(count_rows(sides & rows) << d for d, rows in enumerate(extra_copies))
        return VoteTest(
            labels=labels,
            n_known=count_rows(known_rows),
            is_learnable=is_learnable,
            condition_bar=float(chance.bar(2 * n_tries)),
            further_label_bar=float(chance.bar(2 * len(known_rows))),
            extra_copies=extra_copies,
            label_copies=1 + (extra_in_sides / count_rows(sides).clip(1)).max(axis=0),
        )


@inlined
def copies_in(test: VoteTest, rows: Bits, n_rows: int) -> float:
    """Return how many of some rows are as much evidence as one: Σw² / Σw over them (Kish, 1965)."""
    extra = 0
    for digit in range(len(test.extra_copies)):
        extra += bitsets.count_both(rows, test.extra_copies[digit]) << digit
    return 1 + extra / max(n_rows, 1)


@inlined
def copies_for(test: VoteTest, label: int, cover_copies: float) -> float:
    """A vote's rows are compared with all others, so the heavier of the two set its `copies`."""
    return max(cover_copies, test.label_copies[label])


@routine
def evidence_of(test: VoteTest, label: int, hits: float, n_rows: int, cover_copies: float) -> float:
    """Return a cover's evidence for a label, or below 0 against it. Only known rows count."""
    n_positive, n_known = np.float64(test.labels.n_positive[label]), np.float64(test.n_known[label])
    evidence = chance.evidence(np.float64(hits), np.float64(n_rows), n_positive, n_known)
    return evidence / copies_for(test, label, cover_copies)


@routine
def main_label(test: VoteTest, cover: Bits, rows: Ints, hits: Floats) -> tuple[int, float]:
    """Return the label that a cover says most about, and 1 if that is for it or -1 if against.

    `rows` and `hits` are buffers.
    """
    n_covered = bitsets.count(cover)
    count_hits(test.labels, cover, n_covered, rows, hits)
    best, best_evidence = 0, 0.0
    for label in range(len(hits)):
        n_rows = count_known(test.labels, cover, n_covered, label)
        if not _may_have_evidence(test, label, hits[label], n_rows, abs(best_evidence)):
            continue
        evidence = evidence_of(test, label, hits[label], n_rows, 1.0)
        if abs(evidence) > abs(best_evidence):
            best, best_evidence = label, evidence
    return best, np.sign(best_evidence)


@inlined
def _may_have_evidence(test: VoteTest, label: int, hits: float, n_rows: int, least: float) -> bool:
    """Rule out most labels without a logarithm: evidence is at most Pearson's χ²."""
    rate = test.labels.rates[label]
    excess = hits - rate * n_rows
    variance = n_rows * rate * (1 - rate) * (1 - n_rows / max(1, test.n_known[label]))
    return excess * excess > least * variance


@kernel
def raise_margins(
    test: VoteTest, covers: Bits, lengths: Ints, forbidden: Flags, enough: float, margins: Floats
) -> None:
    """Raise each label's margin to the most evidence that a rule has for it beyond its bar.

    A margin that is `enough` stays as it is. `margins` has shape (n_labels,), and none is below 0.
    """
    rows = np.empty(covers.shape[1] * 64, np.uint32)
    hits = np.empty(len(margins), np.float32)
    for rule in range(len(covers)):
        cover = covers[rule]
        n_covered = bitsets.count(cover)
        copies = copies_in(test, cover, n_covered)
        its_bar = test.condition_bar * max(lengths[rule], 1)
        count_hits(test.labels, cover, n_covered, rows, hits)
        for label in range(len(hits)):
            if margins[label] >= enough or not test.is_learnable[label]:
                continue
            n_rows = count_known(test.labels, cover, n_covered, label)
            if not _may_have_evidence(test, label, hits[label], n_rows, its_bar + margins[label]):
                continue
            evidence = evidence_of(test, label, hits[label], n_rows, copies)
            side = 2 * label + (evidence < 0)
            if not (forbidden.shape[1] and forbidden[rule, side]):
                margins[label] = max(margins[label], abs(evidence) - its_bar)
