"""The report's account of each label and rule, and of what a reader should beware of."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from html import escape

from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.evaluation.performance.row_counts import RowCounts
from mlcore.evaluation.performance.verdict import percent, share_text
from mlcore.evaluation.rule_review import past_dates
from mlcore.evaluation.rule_review.rule_figures import FEW_ROWS
from mlcore.evaluation.rule_review.rule_stability import times_found
from mlcore.metrics.uncertainty import Estimate
from mlcore.rules.display import rule_html
from mlcore.rules.display.plain_words import in_words
from mlcore.rules.display.rule_html import ListedRule, tag
from mlcore.rules.guidance.statements import Guidance, Promise
from mlcore.rules.guidance.text import where
from mlcore.rules.ruleset import RuleSet
from mlcore.support.messages import some
from pages.views.shared import risk_table

SELDOM = "seldom found"
_WARNINGS = {
    "no rows": ("fires", "fire", "on no training row"),
    "few rows": ("rests", "rest", f"on fewer than {FEW_ROWS} training rows"),
    "worse held out": ("does", "do", "much worse on held-out rows than in training"),
    SELDOM: (
        "was",
        "were",
        "found by fewer than half of the resampled runs, so other data may give other rules",
    ),
    "against guidance": ("was", "were", "edited to go against the guidance"),
}
"""For each fault: the verb for one rule, the verb for several, and the rest of the sentence."""


@dataclass
class Account:
    tried: Inspection
    guidance: Guidance
    resampled: list[RuleSet]

    def sections(self) -> str:
        rules = self.tried.rules
        parts = [rule_html.without_rules(rules)]
        for label, lines in self._groups.items():
            table = self._table(lines) if lines else ""
            parts.append(f"<section>{'' if label is None else self._label(label)}{table}</section>")
        if None in self._groups:
            parts.append(rule_html.last_line(rules))
            parts += [self._label(name) for name in rules.labels if name not in rules.idle_labels]
        return "".join(parts) + risk_table.html(rules, self.tried)

    def warnings(self) -> Iterator[str]:
        rules = self.tried.rules
        yield from rules.notices
        for promise in self.guidance.promises:
            if broken := self._clearly_broken(promise):
                yield (
                    f"{where(promise.line)}It asks for {promise.wish}. On {self._rows}, that is "
                    f"clearly not met for {some(broken)}."
                )
        yield from past_dates.warnings(self.tried)
        lines = [line for group in self._groups.values() for line in group]
        for warning, (of_one, of_several, rest) in _WARNINGS.items():
            faulty = sorted(_name(line) for line in lines if warning in self._faults(line))
            names = some([name for _, name in faulty], 30)
            if len(faulty) == 1:
                yield f"Rule {names} {of_one} {rest}."
            elif faulty:
                yield f"Rules {names} {of_several} {rest}."

    @cached_property
    def _groups(self) -> rule_html.Groups:
        return rule_html.grouped(self.tried.rules, order=self.tried.label_order)

    @cached_property
    def _found(self) -> Counter[tuple[int, str | None]]:
        return times_found(self.tried, self.resampled)

    @property
    def _rows(self) -> str:
        return f"{PART_NAMES[self.tried.parts[0]]} rows"

    def _counts(self, label: str) -> RowCounts:
        return self.tried.counts(self.tried.parts[0], label)

    def _clearly_broken(self, promise: Promise) -> list[str]:
        """Name the labels whose whole interval is on the wrong side, each with its figure."""
        if promise.measure == "miss_cost":
            return []
        broken = []
        for label in self.tried.rules.labels:
            if self.guidance.promises_for(label).get(promise.measure) != promise:
                continue
            counts = self._counts(label)
            if promise.measure == "flags":
                value, low, _ = counts.flagged.estimate
                is_broken = low > promise.value
            else:
                value, _, high = getattr(counts, promise.measure).estimate
                is_broken = high < promise.value
            if is_broken:
                broken.append(f"{label} ({percent(value)})")
        return broken

    def _label(self, label: str) -> str:
        rules, counts = self.tried.rules, self._counts(label)
        given, had = counts.precision, counts.recall
        text = f"{had.tries:,.0f} {self._rows} have it"
        text += (
            f", and the rules find {had.hits:,.0f}: {share_text(had.estimate)}."
            if had.tries
            else "."
        )
        text += f" They give it to {given.tries:,.0f}"
        text += f", and are right for {share_text(given.estimate)}." if given.tries else "."
        for promise in self.guidance.promises_for(label).values():
            text += f" The guidance asks for {promise.wish}."
        if needs := rule_html.needs(rules, label):
            text += f" It {escape(needs)}."
        return f"<h3>{rule_html.chip(rules, label, label)}</h3><p>{text}</p>"

    def _table(self, lines: list[ListedRule]) -> str:
        kind = self.tried.rules.voting_kind
        what = "Points, when…" if kind.has_points else "It is given when…"
        titles = ["Rule", "The first that holds decides" if kind.is_ordered else what]
        titles += [f"Right, of {self._rows}", "Share (95% interval)"]
        titles += ["Found again"] * bool(self.resampled)
        rows = ("".join(f"<td>{cell}</td>" for cell in self._cells(line)) for line in lines)
        head = "".join(f"<th>{title}</th>" for title in titles)
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        return f'<table class="rules"><thead><tr>{head}</tr></thead>{body}</table>'

    def _cells(self, line: ListedRule) -> list[str]:
        assert line.place is not None
        rules, part, rule = self.tried.rules, self.tried.parts[0], line.rule
        figures, text = self.tried.votes[line.place, line.label], escape(in_words(rule.body))
        if rules.voting_kind.has_points:
            text = f"<b>{line.vote.weights[0]:+g}</b> {text}"
        elif line.label is None:
            text += f": <b>{escape(', '.join(rule.labels) or 'no label')}</b>"
        is_kept = bool(self.guidance.line_keeping(rule))
        text += tag(rule_html.MUTED * rule_html.is_muted(rules, line))
        text += tag("edited" * rule.edited) + "".join(
            tag(rule_html.WARNING_WORDS.get(fault, fault), True) for fault in self._faults(line)
        )
        hits, rows = figures[f"{part}_hits"], figures[f"{part}_judged"]
        found = f"{self._found[line.place, line.label]} of {len(self.resampled)}"
        precision = Estimate(*(figures[f"{part}_{name}"] for name in ("precision", "low", "high")))
        cells = [str(line.number), text, f"{hits:,.0f} of {rows:,.0f}", share_text(precision)]
        return cells + ["kept" if is_kept else found] * bool(self.resampled)

    def _faults(self, line: ListedRule) -> list[str]:
        assert line.place is not None
        vote = line.place, line.label
        faults = [self.tried.votes[vote]["warning"]]
        if past_dates.past_columns(self.tried, line.rule.body):
            faults.append(past_dates.PAST_DATES)
        faults += [SELDOM] * (2 * self._found[vote] < len(self.resampled))
        faults += ["against guidance"] * bool(self.guidance.broken_line(line.vote))
        return list(filter(None, faults))


def _name(line: ListedRule) -> tuple[int, str]:
    is_shared = line.label is not None and len(line.rule.labels) > 1
    return line.number, f"{line.number}" + f" (for {line.label})" * is_shared
