"""Rules as HTML, with a colour for each label. All of the users' text is escaped."""

from collections.abc import Iterable, Sequence
from html import escape

from mlcore.data.words import matches
from mlcore.rules.printing import NO_LABEL, expression_text, name_text
from mlcore.rules.ruleset import IMPLIED, RuleSet
from mlcore.support.messages import counted
from pages.ui import safe_text, style

CSS = """
.rule { display: flex; gap: 0.5rem; padding: 0.25rem 0; border-bottom: 1px solid #8883;
  font-size: 0.92rem; overflow-wrap: anywhere; }
.rule > :first-child { opacity: 0.6; min-width: 1.3rem; text-align: right; flex: none; }
.rule b { font-size: 0.8em; opacity: 0.7; }
.rule .body { white-space: pre-wrap; }
.birth { font-size: 0.78rem; color: color-mix(in srgb, currentColor 70%, transparent); }
.births { font-size: 0.82rem; min-height: 1.3rem; margin: -0.6rem 0 -0.9rem; }
.births > span { margin-left: 0.4rem; white-space: nowrap; }
.birth summary { cursor: pointer; list-style: none; }
.birth summary::after { content: "parents"; margin-left: 0.4rem; text-decoration: underline; }
.birth > div { margin-left: 1rem; white-space: pre-wrap; }
.chip { display: inline-block; padding: 0 0.4rem; border-radius: 0.3rem; border-left: 4px solid; }
.texts { width: 100%; font-size: 0.88rem; border-collapse: collapse; }
.texts :is(td, th) { padding: 0.2rem 0.5rem; border-bottom: 1px solid #8883; text-align: left;
  vertical-align: top; overflow-wrap: break-word; }
.match { background: #E69F0055; color: inherit; border-radius: 0.2rem; padding: 0; }
.rulescope-note { opacity: 0.7; font-size: 0.85rem; }
"""

LONGEST_WHOLE, CONTEXT, MOST_MARKS = 400, 80, 20

WHY_NONE = (
    "A rule is kept only if it helps more than chance would. If you expected some, lower the least "
    "rows or precision of a rule under Model, or try weighted voting."
)


def chip(rules: RuleSet, label: str, text: str | None = None) -> str:
    colour = style.label_colour(rules.labels, label)
    paint = f"border-color: {colour}; background: {colour}26"
    return f'<span class="chip" style="{paint}">{escape(text or name_text(label))}</span>'


def note(text: str) -> str:
    return f'<div class="rulescope-note">{escape(text)}</div>'


def marked(text: str, terms: Iterable[str]) -> str:
    """Show a text with the terms marked. Of a long one, show only what is near them."""
    parts, done, spans = [], 0, matches(text, terms)[:MOST_MARKS]
    near = CONTEXT if len(text) > LONGEST_WHOLE else len(text)
    for start, stop in spans:
        between = text[done:start]
        if len(between) > 2 * near:
            between = f"{between[: near * bool(done)]} … {between[-near:]}"
        parts += [escape(between), f'<mark class="match">{escape(text[start:stop])}</mark>']
        done = stop
    return "".join(parts) + escape(
        safe_text.shortened(text[done:], near + 1 if spans else LONGEST_WHOLE)
    )


def rule_line(rules: RuleSet, place: int, only: str | None = None, below: str = "") -> str:
    """Show a rule, with all of its votes or `only` the one on a label, and some HTML `below`."""
    rule = rules[place]
    votes = " ".join(
        chip(rules, label, rules.voting_kind.votes_text((label,), [weight]))
        for label, weight in zip(rule.labels, rule.weights, strict=True)
        if only in (None, label)
    )
    body = f'<span class="body">{escape(expression_text(rule.body))}</span>'
    mark = " <i>✎ edited</i>" * rule.edited
    return (
        f'<div class="rule"><span>{place + 1}</span>'
        f"<div><b>IF</b> {body} <b>THEN</b> {votes or NO_LABEL}{mark}{below}</div></div>"
    )


def rule_list(
    rules: RuleSet, places: Iterable[int], most: int | None = None, below: Sequence[str] = ()
) -> str:
    listed = list(places)
    lines = "".join(
        rule_line(rules, place, below=below[place] if below else "") for place in listed[:most]
    )
    rest = len(listed) - len(listed[:most])
    more = note(f"and {counted(rest, 'more rule')}") if rest else ""
    return f"<div>{lines}{more}</div>"


def _label_points(rules: RuleSet) -> str:
    lines = zip(rules.labels, rules.decision_lines, strict=False)
    chips = [chip(rules, label, line) for label, line in lines]
    verb = "starts from" if rules.ranks_labels else "needs"
    listed = f'<div style="line-height: 1.9; font-size: 0.85rem">{" ".join(chips)}</div>'
    folded = f"<details><summary>The points that each label {verb}</summary>{listed}</details>"
    return folded if len(chips) > 12 else listed


def whole(rules: RuleSet, places: Iterable[int], most: int | None = None) -> str:
    """Show how rules combine, and then the rules."""
    how = note(rules.how_rules_combine + f" {IMPLIED}" * rules.graded)
    points = _label_points(rules) if rules.voting_kind.has_points else ""
    return how + points + rule_list(rules, places, most) + last_line(rules)


def last_line(rules: RuleSet) -> str:
    """Show the class of a row that meets no rule, if there is one."""
    if rules.otherwise is None:
        return ""
    given = chip(rules, rules.otherwise)
    return f'<div class="rule"><span></span><span><b>OTHERWISE</b> {given}</span></div>'
