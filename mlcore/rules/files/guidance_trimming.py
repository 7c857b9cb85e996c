"""Taking the training data's values out of the guidance that a model file carries."""

from mlcore.rules.expressions import ColumnValue, Condition, readings
from mlcore.rules.files.trimming import DisclosedValues, trimmed
from mlcore.rules.guidance.statements import Ban
from mlcore.rules.guidance.text import banned_text, read_guidance
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.printing import name_text
from mlcore.support.errors import DataError

_REMOVED_KEEP = "# A rule that was kept here is no longer in the model."


def trimmed_guidance(guidance: str, rules: RuleSet) -> str:
    """Reword the lines that name a value which the model file does not otherwise hold.

    `rules` are not yet trimmed. Lines keep their numbers, which the model's notices cite.
    """
    disclosed = DisclosedValues(trimmed(rules))
    return "\n".join(_trimmed_line(line, rules, disclosed) for line in guidance.split("\n"))


def _trimmed_line(line: str, rules: RuleSet, disclosed: DisclosedValues) -> str:
    try:
        statement = read_guidance(line, rules)
    except DataError:
        # RISES WITH cannot be read about a column whose answers are gone, and it names no value.
        return line
    for keep in statement.keeps:
        if not all(map(disclosed.include, readings(keep.rule.body))):
            return _REMOVED_KEEP
    bans = [_widened(ban, disclosed) for ban in statement.bans]
    if bans == statement.bans:
        return line
    subjects = dict.fromkeys(banned_text(ban.subject) for ban in bans)
    line = f"NEVER {', '.join(subjects)}"
    if labels := bans[0].labels:  # A line's bans are all for the same labels.
        line += f" FOR {', '.join(map(name_text, labels))}"
    return line


def _widened(ban: Ban, disclosed: DisclosedValues) -> Ban:
    """Turn a ban on a word of an unread column into one on the column, so that it still holds."""
    search = ban.subject
    if isinstance(search, Condition) and not disclosed.include(ColumnValue(search.column)):
        return ban._replace(subject=search.column)
    return ban
