"""Lesson 10: could it be chance?"""

from mlcore.lessons import garden
from mlcore.lessons.shuffling import ACROSS, EvolvedRule, Experiment, experiment
from mlcore.support.messages import counted
from pages.ui import style
from pages.views.learn.drawing import (
    DOT_KEYS,
    RULE_KEY,
    div,
    dots,
    garden_map,
    keys,
    meter,
    player,
    region,
    rule_words,
    small,
    tag,
    track,
)
from pages.views.learn.lesson import LUCK, Lesson, LessonControl, Picture

_CSS = """<style>
.stack.findings { width: 32em; height: 20.6em; }
.finding { display: grid; grid-template-columns: 1fr 1fr 1.35fr; gap: 0.3em 1em; height: 6.5em;
  align-content: center; padding: 0 0.8em; border: 1px solid var(--line); border-radius: 0.6em; }
.finding > p { grid-column: 1 / -1; margin: 0; }
.finding .meter span { font-size: 0.86em; align-self: end; }
.test { position: relative; }
.test > i { position: absolute; top: -0.25em; bottom: -0.25em; border-left: 3px solid; }
.map .letter { fill: currentColor; font-size: 0.6px; font-weight: bold; paint-order: stroke;
  stroke: var(--paper); stroke-width: 4; }
@container (max-width: 620px) {
  .garden .map { font-size: 0.8em; margin: auto; }
  .stack.findings { width: 28.5em; height: 18.4em; }
  .finding { height: 5.8em; padding: 0 0.5em; column-gap: 0.6em; }
}
</style>"""
_LETTERS = "ABC"
# Where the bar stands along its track. So there is room to show evidence of up to twice the bar.
_BAR_PLACE = 0.5


def draw(flowers: str, luck: int) -> Picture:
    """Draw a film of each generation's three fittest rules, with their evidence and their bars."""
    result = experiment(flowers == "shuffled", luck)
    layers = dots(result.X, result.grows), tag("g", data_slot="regions")
    share = f"Of all {ACROSS**2} plots, <b>{result.grows.mean():.0%}</b> have a flower."
    html = div(
        "row",
        div(
            "stack garden",
            garden_map(20.5, "The plots, and the fittest rules' regions", *layers),
            keys(DOT_KEYS | RULE_KEY),
        ),
        div(
            "stack",
            div("", f"<b>The fittest rules.</b> {share}"),
            div("stack findings", data_slot="findings"),
        ),
    )
    frames = [
        {
            "moment": f"generation {generation}",
            "regions": "".join(map(_region, _LETTERS, findings)),
            "findings": "".join(map(_card, _LETTERS, findings)),
        }
        for generation, findings in enumerate(result.by_generation)
    ]
    return Picture(
        _CSS + html + player(len(frames), "Generation"),
        _verdict(result),
        frames,
        prompt="The first rules are random. Press <b>Play</b>. Will any pass its bar?",
    )


def _region(letter: str, finding: EvolvedRule) -> str:
    (box,) = garden.boxes(finding.body)
    x, y = (box.left + box.right) / 2, garden.SIDE - (box.bottom + box.top) / 2
    return region(box) + tag("text", "letter", letter, x=x, y=y)


def _card(letter: str, finding: EvolvedRule) -> str:
    paint = "var(--good)" if finding.passes else "var(--bad)"
    filled = min(_BAR_PLACE * finding.evidence / finding.bar, 1)
    test = div(
        "meter",
        div("", tag("span", "", "Evidence"), f"<b>{finding.evidence:.1f}</b>"),
        tag("section", "test", track(filled, paint), tag("i", style=f"left: {_BAR_PLACE:.0%}")),
    )
    side = "above" if finding.passes else "below"
    return div(
        "finding",
        tag("p", "", f"<b>{letter}</b> ", rule_words(finding.body)),
        div(
            "",
            meter("Right here", finding.precision, style.TRAINING),
            small(f"{finding.n_hits} of {counted(finding.n_plots, 'plot')}"),
        ),
        div(
            "",
            meter("On new plots", finding.new_precision, style.HELD_OUT),
            small("never seen"),
        ),
        div("", test, small(f"{side} its bar of {finding.bar:.1f}")),
    )


def _verdict(result: Experiment) -> str:
    best = result.by_generation[-1][0]
    record = f"Rule A is right on {best.n_hits} of its {best.n_plots} plots"
    kept = [rule.body for rule in result.model if rule.n_conditions]
    if not kept:
        return (
            f"<b>It could be chance, so the learner keeps no rule.</b> {record}, but on "
            f"{best.new_precision:.0%} of new ones. Any new plot has a "
            f"{result.new_share:.0%} chance of a flower."
        )
    return (
        f"<b>Beyond chance.</b> {record}, and on {best.new_precision:.0%} of new ones. After "
        f"tidying, the learner keeps: {'; '.join(rule_words(body).strip() for body in kept)}."
    )


LESSON = Lesson(
    key="chance",
    short_title="Chance",
    intro=(
        "**Shuffle** the flowers among the plots, and there is nothing left to learn. But "
        "evolution tries thousands of rules, and some are lucky.\n\n"
        "A rule's **evidence** says how surprising its flowers would be by chance. It must pass a "
        "**bar**, set above what the luckiest of all rules of its length is likely to get."
    ),
    controls=[
        LessonControl(
            name="flowers",
            label="The flowers are",
            options={"Shuffled": "shuffled", "Real": "real"},
            default="shuffled",
        ),
        LUCK,
    ],
    draw=draw,
    question="The learner never sees the new plots. How does it know which rules to drop?",
    answer=(
        "It allows for how many rules it could have tried. One rule, named beforehand, would "
        "seldom be this lucky, but the best of thousands nearly always is. Each further condition "
        "multiplies the possible rules, so each raises the bar. Shuffled flowers get past it "
        "about one time in twenty at most, while the **Real** bed clears it easily. The price is "
        "that a real but faint pattern is dropped too, until there are more plots. When that "
        "happens to your data, the Rules page says that no rule does better than chance."
    ),
)
