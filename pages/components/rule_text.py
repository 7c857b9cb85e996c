"""Rules as HTML, with a colour for each label. All of the users' text is escaped."""

from collections.abc import Iterable
from html import escape

from mlcore.data.notices import counted
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text import expression_text, name_text, votes_text
from pages.components import style

CSS = """
.rule { display: flex; gap: 0.5rem; padding: 0.25rem 0; border-bottom: 1px solid #8883;
  font-size: 0.92rem; overflow-wrap: anywhere; }
.rule > :first-child { opacity: 0.6; min-width: 1.3rem; text-align: right; flex: none; }
.rule b { font-size: 0.8em; opacity: 0.7; }
.rule .body { white-space: pre-wrap; }
.chip { display: inline-block; padding: 0 0.4rem; border-radius: 0.3rem; border-left: 4px solid; }
.rulescope-note { opacity: 0.7; font-size: 0.85rem; }
"""


def chip(rules: RuleSet, label: str, text: str | None = None) -> str:
    colour = style.label_colour(rules.labels, label)
    paint = f"border-color: {colour}; background: {colour}26"
    return f'<span class="chip" style="{paint}">{escape(text or name_text(label))}</span>'


def note(text: str) -> str:
    return f'<div class="rulescope-note">{escape(text)}</div>'


def rule_line(rules: RuleSet, place: int, only: str | None = None) -> str:
    """Show a rule, with all of its votes or `only` the one on a label."""
    rule, points = rules[place], rules.voting == "weighted"
    votes = " ".join(
        chip(rules, label, votes_text([label], [weight] if points else None))
        for label, weight in zip(rule.labels, rule.weights, strict=True)
        if only in (None, label)
    )
    body = f'<span class="body">{escape(expression_text(rule.body))}</span>'
    mark = " <i>✎ edited</i>" * rule.edited
    return (
        f'<div class="rule"><span>{place + 1}</span>'
        f"<span><b>IF</b> {body} <b>THEN</b> {votes}{mark}</span></div>"
    )


def rule_list(rules: RuleSet, places: Iterable[int], most: int | None = None) -> str:
    listed = list(places)
    lines = "".join(rule_line(rules, place) for place in listed[:most])
    rest = len(listed) - len(listed[:most])
    return lines + (note(f"and {counted(rest, 'more rule')}") if rest else "")


def pass_marks(rules: RuleSet) -> str:
    marks = zip(rules.labels, rules.pass_marks, strict=False)
    chips = [chip(rules, label, f"{name_text(label)} NEEDS {mark}") for label, mark in marks]
    return f'<p style="line-height: 1.8">{" ".join(chips)}</p>' if chips else ""
