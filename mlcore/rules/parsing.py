"""Reading rules in the syntax that they are printed in.

    IF 1 < x ≤ 2 AND (colour in {red, "pale blue"} OR NOT (y is missing)) THEN a, b
    IF note contains "cancel*" AND tools has any of {java, go} AND health ≥ fair THEN a
    IF x > 3 THEN a +5, b -2        under weighted voting
    a NEEDS 4                       likewise
    a STARTS -30                    likewise, with a line PREDICT TOP 2 or PREDICT GFM
    IF 1 < x × y ≤ 2 AND x per z > 3 THEN a
    IF 2 × x − ifmissing(y, 1) ÷ (z + [colour = red]) > 3 THEN a
    7. IF x > 3 THEN a              a rule with its number
    IF x > 3 THEN no label          where the first rule decides
    PREDICT FIRST                   likewise
    OTHERWISE a                     where each row gets exactly one class

These lines say what rules alone cannot. They matter only to a text that has no model beside it.

    LABELS a, b, c                  or GRADES, from the lowest up
    READ health AS ordered {poor, fair, good}
    READ price, cost AS number WITH decimal ",", unit "€"
    SCALE 2.5                       the points that multiply a label's odds by e

Keywords take any case, and `<=`, `>=`, `!=`, `<>`, `-`, `*` and `/` may stand for the signs.
The parsers of a line are in `text/`: `line_parser.py` is the one to read first.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

from scipy.special import expit

from mlcore.rules.files.completing import with_named_values
from mlcore.rules.ruleset import Decision, Rule, RuleSet
from mlcore.rules.text.line_parser import LabelPoints, LineParser, Otherwise
from mlcore.rules.text.tokens import RuleSyntaxError, Tokens
from mlcore.support.errors import DataError
from mlcore.support.limits import MAX_ADDED_RULES, check_typed_size

__all__ = ["RuleSyntaxError", "parse_rules"]


def parse_rule(text: str, like: RuleSet) -> Rule:
    """Read one rule about the columns and labels of `like`. It may run over several lines.

    Text does not hold the probabilities of an `any` rule, so they are 1 until they are estimated.
    """
    check_typed_size(text)
    tokens = Tokens(re.sub(r"[\r\n\t]", " ", text))
    return LineParser(tokens, like).numbered_rule()


def parse_rule_lines(text: str, like: RuleSet) -> list[Rule]:
    """Read a rule from each line that is neither blank nor a comment. There must be one."""
    check_typed_size(text)
    lines = text.split("\n")
    rules: list[Rule] = []
    for number, line in enumerate(lines, 1):
        where = f"Line {number}: " if len(lines) > 1 else ""
        tokens = Tokens(line, where)
        if tokens.are_all_read:
            continue
        if len(rules) == MAX_ADDED_RULES:
            raise DataError(
                f"{where}At most {MAX_ADDED_RULES:,} rules can be added at once. Add the rest "
                "afterwards, or open them all as a text file of rules."
            )
        rules.append(LineParser(tokens, like).numbered_rule())
    if not rules:
        raise DataError("Type a rule, as in: IF age > 40 THEN label.")
    return rules


def parse_rules(text: str, like: RuleSet) -> RuleSet:
    """Read a text as a model with the columns, labels and voting of `like`.

    A rule that `like` has keeps what text does not hold: its probabilities and its genome. Where
    the text says nothing of a label's points or of the decision, those of `like` stay.
    """
    known_rules = {like.rule_text(rule): rule for rule in like}
    rules: list[Rule] = []
    line_of_number: dict[int, int] = {}
    pass_marks = dict(zip(like.labels, like.pass_marks, strict=False))  # None without points.
    typed_starts: dict[str, int] = {}
    decision: Decision | None = None
    for line_number, line in enumerate(text.split("\n"), 1):
        where = f"Line {line_number}: "
        match LineParser(Tokens(line, where), like).statement():
            case Rule(number=0) as typed:
                rules.append(known_rules.get(like.rule_text(typed), typed))
            case Rule(number=number) as typed:
                if number in line_of_number:
                    earlier = line_of_number[number]
                    raise DataError(f"{where}Line {earlier} is rule {number} already.")
                line_of_number[number] = line_number
                rules.append(replace(known_rules.get(like.rule_text(typed), typed), number=number))
            case Otherwise(label):
                like = _with_default_class(like, label)
            case LabelPoints(label, "needs", points):
                pass_marks[label] = points
                decision = decision or Decision()
            case LabelPoints(label, "starts", points):
                typed_starts[label] = points
            case Decision() as typed_decision:
                decision = typed_decision
    with_rules = replace(like, rules=tuple(rules), columns=with_named_values(like.columns, rules))
    as_typed = replace(
        with_rules,
        baselines=_baselines_for(typed_starts, like),
        pass_marks=tuple(pass_marks.values()),
        decision=decision or like.decision,
    )
    # A text does not say what its pass marks were tuned for. If they are unchanged, `like` does.
    return with_rules if as_typed.decision_lines == like.decision_lines else as_typed


def _baselines_for(typed_starts: Mapping[str, int], like: RuleSet) -> tuple[float, ...]:
    """A start is a baseline in whole points. One that is unchanged keeps its exact baseline."""
    baselines = []
    for label, baseline, start in zip(like.labels, like.baselines, like.starts, strict=True):
        typed = typed_starts.get(label, start)
        is_changed = typed != start
        baselines.append(float(expit(typed / like.points_per_logit)) if is_changed else baseline)
    return tuple(baselines)


def _with_default_class(rules: RuleSet, label: str) -> RuleSet:
    """Give a class the highest baseline, which makes it that of a row that meets no rule."""
    if label == rules.otherwise:
        return rules
    shares = dict(zip(rules.labels, rules.baselines, strict=True))
    shares[label] = 2.0  # More than any probability.
    total = sum(shares.values())
    return replace(rules, baselines=tuple(share / total for share in shares.values()))
