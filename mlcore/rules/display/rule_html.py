"""Rules as HTML, with a colour for each label. All of the users' text is escaped."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape
from typing import NamedTuple, Protocol

from mlcore.rules.rule import Rule
from mlcore.rules.text.printing import NO_LABEL, expression_text, name_text
from mlcore.rules.voting import IMPLIED, VotingKind
from mlcore.support.colours import label_colour
from mlcore.support.messages import counted

CSS = """
.rule { display: flex; gap: 0.5rem; padding: 0.25rem 0; border-bottom: 1px solid #8883;
  font-size: 0.92rem; overflow-wrap: anywhere; }
.rule > :first-child { opacity: 0.75; min-width: 1.5rem; text-align: right; flex: none; }
.rule > div { flex: 1; }
.rule > div > b { font-size: 0.8em; opacity: 0.8; }
.rule .body { white-space: pre-wrap; }
.rule .points { min-width: 2.2rem; text-align: right; flex: none; font-weight: 600; }
.rule.off > div { text-decoration: line-through; opacity: 0.6; }
.rule-group { display: flex; flex-wrap: wrap; gap: 0 0.5rem; align-items: baseline;
  padding: 0.4rem 0 0.25rem 0.3rem; margin-top: 0.4rem; border-bottom: 1px solid #8888; }
.figures { margin-left: auto; flex: none; font-size: 0.85rem; text-align: right; }
.chip { display: inline-block; padding: 0 0.4rem; border-radius: 0.3rem; border-left: 4px solid; }
.rulescope-note { opacity: 0.75; font-size: 0.85rem; }
.tag { display: inline-block; font-size: 0.78rem; padding: 0 0.35rem; border-radius: 0.3rem;
  background: #8883; }
.tag.warning { background: #E69F0055; }
.without-rules { font-size: 0.88rem; margin: 0.4rem 0; overflow-wrap: anywhere; }
.without-rules > summary { cursor: pointer; }
.without-rules li { margin: 0.2rem 0; }
@media screen { .without-rules > ul { max-height: 14rem; overflow: auto; } }
@media print { .without-rules::details-content { content-visibility: visible; } }
.risks { border-collapse: collapse; width: 100%; font-size: 0.88rem; margin-top: 0.6rem;
  break-inside: avoid; }
.risks caption { caption-side: top; text-align: left; padding: 0.3rem 0; overflow-wrap: anywhere; }
.risks :is(th, td) { padding: 0.1rem 0.4rem; border-bottom: 1px solid #8883; text-align: right; }
.risks td { white-space: nowrap; }
.risks .given { background: #8882; font-weight: 600; }
"""

MOST_LINES = 600
"""A listing is cut short after about this many lines, and says how many more there are."""
MUTED = "under the cut-off"
WARNING_WORDS = {
    "no rows": "no training rows",
    "few rows": "few training rows",
    "worse held out": "worse on held-out rows",
}
"""What a tag says for each `warning` of a rule's figures."""


class DrawnRules(Protocol):
    """What is drawn of a `RuleSet`, which imports this module to show itself in a notebook."""

    def __iter__(self) -> Iterator[Rule]: ...
    def __getitem__(self, place: int) -> Rule: ...
    def is_muted(self, weight: float) -> bool: ...
    @property
    def labels(self) -> tuple[str, ...]: ...
    @property
    def numbers(self) -> tuple[int, ...]: ...
    @property
    def numbered(self) -> tuple[Rule, ...]: ...
    @property
    def votes(self) -> dict[str, dict[int, float]]: ...
    @property
    def voting_kind(self) -> VotingKind: ...
    @property
    def how_rules_combine(self) -> str: ...
    @property
    def otherwise(self) -> str | None: ...
    @property
    def graded(self) -> bool: ...
    @property
    def ranks_labels(self) -> bool: ...
    @property
    def starts(self) -> tuple[int, ...]: ...
    @property
    def pass_marks(self) -> tuple[int, ...]: ...
    @property
    def labels_without_rules(self) -> dict[str, list[str]]: ...
    @property
    def withheld(self) -> dict[str, str]: ...
    @property
    def idle_labels(self) -> frozenset[str]: ...


class ListedRule(NamedTuple):
    """A rule, as it stands under one of its labels, or in a list whose order matters."""

    rule: Rule
    number: int
    label: str | None
    place: int | None
    """None if it is switched off."""

    @property
    def vote(self) -> Rule:
        """The rule without its other labels."""
        if self.label is None:
            return self.rule
        return self.rule.vote_on(self.label)


Groups = dict[str | None, list[ListedRule]]
"""The lines under each label. Where the order of the rules matters, all are under None."""


class Remarks(NamedTuple):
    """HTML that goes with a line or a label: after its text, and at the right edge."""

    tags: str = ""
    figures: str = ""


def chip(rules: DrawnRules, label: str, text: str | None = None) -> str:
    """Show one of the rules' labels, or some `text` about it, in that label's colour."""
    return coloured(rules.labels, label, text)


def coloured(labels: Sequence[str], label: str, text: str | None = None) -> str:
    """Show a label, or some `text` about it, in the colour that it has among all the labels."""
    colour = label_colour(labels, label)
    paint = f"border-color: {colour}; background: {colour}26"
    return f'<span class="chip" style="{paint}">{escape(text or name_text(label))}</span>'


def note(text: str) -> str:
    return f'<div class="rulescope-note">{escape(text)}</div>'


def tag(text: str, is_warning: bool = False) -> str:
    """Show a few words in a small box, to follow a line. No text gives no box."""
    if not text:
        return ""
    classes = "tag warning" if is_warning else "tag"
    return f' <span class="{classes}">{escape(text)}</span>'


def rule_line(rules: DrawnRules, place: int, below: str = "") -> str:
    """Show a whole rule, and some HTML `below` it."""
    return marked_rule(rules, rules[place], rules.numbers[place], below)


def marked_rule(rules: DrawnRules, rule: Rule, mark: int | str, below: str = "") -> str:
    """Show a rule that need not be among the `rules`, with a `mark` where its number would be."""
    text = f"{_if_part(rule)} {_then_part(rules, rule)}{_edited_tag(rule)}"
    return f'<div class="rule"><span>{mark}</span><div>{text}{below}</div></div>'


def under_label(rules: DrawnRules, place: int, label: str) -> str:
    """Show a rule below the heading of one of its labels, which stands for its THEN."""
    rule = rules[place]
    text = _if_part(rule) + _edited_tag(rule)
    points = _points(rules, rules.votes[label][place])
    return f'<div class="rule"><span>{rules.numbers[place]}</span>{points}<div>{text}</div></div>'


def _edited_tag(rule: Rule) -> str:
    return tag("edited") if rule.edited else ""


def _points(rules: DrawnRules, weight: float) -> str:
    return f'<span class="points">{weight:+g}</span>' if rules.voting_kind.has_points else ""


def _if_part(rule: Rule) -> str:
    return f'<b>IF</b> <span class="body">{escape(expression_text(rule.body))}</span>'


def _then_part(rules: DrawnRules, rule: Rule) -> str:
    votes = " ".join(
        chip(rules, label, rules.voting_kind.votes_text((label,), [weight]))
        for label, weight in rule.votes.items()
    )
    return f"<b>THEN</b> {votes or NO_LABEL}"


def rule_list(
    rules: DrawnRules, places: Iterable[int], most: int | None = None, below: Sequence[str] = ()
) -> str:
    """Show the rules at the first `most` of some places. `below` has HTML for each of `rules`."""
    listed = list(places)
    shown = listed[:most]
    lines = "".join(rule_line(rules, place, below[place] if below else "") for place in shown)
    return f"<div>{lines}{and_more(len(listed) - len(shown), 'rule')}</div>"


def and_more(count: int, noun: str) -> str:
    """Say how many things were left out, if any were."""
    return note(f"and {counted(count, f'more {noun}')}") if count > 0 else ""


def otherwise_line(rules: DrawnRules) -> str:
    """Show the class of a row that meets no rule, if there is one."""
    if rules.otherwise is None:
        return ""
    given = chip(rules, rules.otherwise)
    return f'<div class="rule"><span></span><div><b>OTHERWISE</b> {given}</div></div>'


def without_rules_title(rules: DrawnRules) -> str:
    n_labels = sum(map(len, rules.labels_without_rules.values()))
    return f"{counted(n_labels, 'label')} {'has' if n_labels == 1 else 'have'} no rules"


def without_rules(rules: DrawnRules) -> str:
    """Show the labels that have no rules, if any, in a folded list with a line for each reason."""

    def named(label: str) -> str:
        if rules.ranks_labels:  # Then a label with no rules can still win by its start.
            return f"{name_text(label)} ({pass_mark_text(rules, label)})"
        return name_text(label)

    items = "".join(
        f"<li><b>{escape(reason)}:</b> {escape(', '.join(map(named, labels)))}</li>"
        for reason, labels in rules.labels_without_rules.items()
    )
    if not items:
        return ""
    summary = f"<summary>{without_rules_title(rules)}</summary>"
    return f'<details class="without-rules">{summary}<ul>{items}</ul></details>'


def grouped(
    rules: DrawnRules,
    listed: Sequence[Rule] = (),
    order: Sequence[str] = (),
    with_idle: bool = False,
) -> Groups:
    """Put each rule under each of its labels. Where their order matters, all go under None.

    `listed` has the numbered rules with those that are switched off among them, if any are.
    An idle label gets no empty group unless `with_idle`, since `without_rules` accounts for it.
    """
    places = {number: place for place, number in enumerate(rules.numbers)}
    lines = [
        ListedRule(rule=rule, number=rule.number, label=None, place=places.get(rule.number))
        for rule in listed or rules.numbered
    ]
    if rules.voting_kind.is_ordered:
        return {None: lines}
    groups: Groups = {label: [] for label in order or rules.labels}
    for line in lines:
        for label in line.rule.labels:
            groups[label].append(line._replace(label=label))
    if rules.voting_kind.has_points:
        for group in groups.values():
            group.sort(key=lambda line: -line.vote.weights[0])
    hidden = () if with_idle else rules.idle_labels
    return {label: lines for label, lines in groups.items() if lines or label not in hidden}


def how_they_combine(rules: DrawnRules) -> str:
    """Return `how_rules_combine`, with a word on grades if the labels are such. It is no HTML."""
    return f"{rules.how_rules_combine} {IMPLIED}" if rules.graded else rules.how_rules_combine


def note_on_negative_points(rules: DrawnRules) -> str:
    """Return a sentence on how votes against a label are judged, if the rules have any."""
    if any(weight < 0 for rule in rules for weight in rule.weights):
        return "A rule with negative points is right on rows that don't have the label. "
    return ""


def pass_mark_text(rules: DrawnRules, label: str) -> str:
    """Say what a label's points are measured against, if it has any."""
    if not rules.voting_kind.has_points:
        return ""
    place = rules.labels.index(label)
    if rules.ranks_labels:
        return f"starts from {counted(rules.starts[place], 'point')}"
    if label in rules.withheld:
        return f"is given to no row: {rules.withheld[label]}"
    pass_mark = rules.pass_marks[place]
    if pass_mark <= 0:  # A row starts from 0 points, so it has the label until rules take it away.
        return f"is given unless its points fall below {pass_mark:,}"
    return f"needs {counted(pass_mark, 'point')}"


def points_against_pass_mark(points: float, pass_mark: int) -> str:
    """Say how a row's points for a label compare with those from which it is given."""
    if pass_mark > 0:
        return f"has {points:g} points and needs {pass_mark}"
    if points >= pass_mark:
        return f"has {points:g} points, and is given unless they fall below {pass_mark}"
    return f"has {points:g} points, and is not given below {pass_mark}"


def is_muted(rules: DrawnRules, line: ListedRule) -> bool:
    return line.label is not None and rules.is_muted(line.vote.weights[0])


def listing(
    rules: DrawnRules,
    groups: Groups,
    remarks: Callable[[ListedRule | str], Remarks] = lambda _: Remarks(),
) -> str:
    """Show the groups. `remarks` gives more HTML for each line, and for each label's heading.

    A page's script learns what was clicked from `data-pick`. That has the rule's number, or 0 for a
    heading, and then the label's place, or -1 for none.
    """
    places = {label: place for place, label in enumerate(rules.labels)}
    parts: list[str] = []
    for n_done, (label, lines) in enumerate(groups.items()):
        if len(parts) >= MOST_LINES:
            return "".join(parts) + and_more(len(groups) - n_done, "label")
        place = -1 if label is None else places[label]
        if label is not None:
            tags, figures = remarks(label)
            about = escape(pass_mark_text(rules, label)) + tags
            parts.append(
                f'<div class="rule-group" data-pick="0 {place}"><b>{chip(rules, label)}</b>'
                f'<span>{about}</span><span class="figures">{figures}</span></div>'
            )
        parts += [_listed(rules, line, place, remarks(line)) for line in lines[:MOST_LINES]]
        if len(lines) > MOST_LINES:
            parts.append(and_more(len(lines) - MOST_LINES, "rule"))
    return "".join(parts) + otherwise_line(rules)


def _listed(rules: DrawnRules, line: ListedRule, label_place: int, remarks: Remarks) -> str:
    text, points = _if_part(line.rule), ""
    if rules.voting_kind.has_points:
        points = _points(rules, line.vote.weights[0])
    elif line.label is None:
        text += f" {_then_part(rules, line.rule)}"
    elif others := [label for label in line.rule.labels if label != line.label]:
        # The heading above has said what the rule gives, but for these.
        text += f" <b>· also gives</b> {' '.join(chip(rules, label) for label in others)}"
    text += _edited_tag(line.rule)
    if is_muted(rules, line):
        text += tag(MUTED)
    classes = "rule off" if line.place is None or is_muted(rules, line) else "rule"
    return (
        f'<div class="{classes}" data-pick="{line.number} {label_place}">'
        f"<span>{line.number}</span>{points}<div>{text}{remarks.tags}</div>"
        f'<span class="figures">{remarks.figures}</span></div>'
    )


def whole_model(rules: DrawnRules) -> str:
    """Show a model: how its rules combine, the labels that have none, and then all the rules."""
    return note(how_they_combine(rules)) + without_rules(rules) + listing(rules, grouped(rules))


def notebook_html(rules: DrawnRules) -> str:
    """Return the list with a style that leaves the rest of a page alone."""
    return f'<style>.rulescope {{{CSS}}}</style><div class="rulescope">{whole_model(rules)}</div>'
