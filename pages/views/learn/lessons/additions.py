"""Lesson 7: from the paper to a usable learner."""

from mlcore.evolution.settings import PARAMETERS
from mlcore.lessons.additions import BEDS, SMALLER, STEPS, Stage, stage, truth
from pages.views.learn.drawing import (
    classes,
    colour,
    div,
    edits,
    garden_map,
    heading,
    named,
    rectangle,
    small,
    tag,
    tiles,
    track,
)
from pages.views.learn.lesson import LUCK, Lesson, LessonControl, Picture, numbers

_CSS = """<style>
.rung { display: grid; grid-template-columns: 2.3em 11.5em 7em 2.6em 5.4em; gap: 0.5em;
  align-items: center; text-align: left; padding: 0 0.5em; height: 2em; border-radius: 0.4em; }
.rung > :nth-child(n + 4) { text-align: right; }
.rung.now { background: color-mix(in srgb, var(--accent) 14%, transparent); font-weight: 600; }
.switch { height: 1.2em; width: 2.1em; border-radius: 0.6em; padding: 0.15em;
  background: var(--line); }
.switch::before { content: ""; display: block; width: 0.9em; height: 0.9em; border-radius: 50%;
  background: white; transition: margin 0.2s; }
[aria-checked="true"] .switch { background: var(--accent); }
[aria-checked="true"] .switch::before { margin-left: 0.9em; }
.maps { display: grid; grid-template-columns: auto auto; gap: 0.5em 1em; }
@container (max-width: 620px) {
  .rung { grid-template-columns: 2.3em 11.5em 1fr 2.6em 4.4em; width: 28.5em; height: 2.7em; }
  .maps { grid-template-columns: repeat(4, 1fr); column-gap: 0.4em; }
  .maps .map { font-size: 0.68em; }
}
</style>"""
_WHAT_IT_DOES = {
    "final_selection": "keeps only the rules that help the whole set",
    SMALLER: "breeds fewer and shorter genomes, and stops when it finds nothing new",
    "short_rules": "let a gene be one condition, or be switched off",
    "archive": "remembers the good rules of every generation",
    "contains_consequents": "count a rule as right even where other plants grow too",
    "local_search": "lets a rule try small changes, and keep those that help",
    "newcomers": "are fresh rules, aimed at the flowers that are still missed",
    "precision_fitness": "prefers rules that are short and seldom wrong",
    "quantile_thresholds": "put a rule's edges where the plots are",
    "survival": "lets parents live on for as long as they win tokens",
    "laws": "allow a condition such as sun × water, though no bed here needs one",
}
_TITLES = {
    name: PARAMETERS[name].title if name != SMALLER else "A smaller search" for name in STEPS
}


def draw(steps: int, luck: int) -> Picture:
    """Draw a ladder of switches, of which the first `steps` are on, beside what is then learned."""
    stages = [stage(n_steps, luck) for n_steps in range(steps + 1)]
    rungs = [
        div("rung", "<i></i><i></i>", small("Micro F1"), "<i></i>", small("conditions")),
        div(
            classes("rung", now=steps == 0), "<i></i><span>As published</span>", _result(stages[0])
        ),
    ]
    for place, name in enumerate(STEPS, 1):
        is_on = place <= steps
        rung = tag(
            "button",
            classes("rung", now=place == steps),
            tag("i", "switch"),
            tag("span", "", _TITLES[name]),
            _result(stages[place]) if is_on else track(0),
            value=place - 1 if is_on else place,  # The number of steps that a click leads to.
            role="switch",
            aria_checked="true" if is_on else "false",
            **edits("steps", None, _TITLES[name]),
        )
        rungs.append(rung)
    maps = (
        div(
            "",
            named(plant),
            garden_map(
                10,
                f"Where it predicts {plant}",
                tiles(stages[-1].predicted[plant], colour(plant)),
                (rectangle(box, "bed") for box in bed),
                axes=False,
            ),
        )
        for plant, bed in BEDS.items()
    )
    html = div(
        "row",
        div("stack", rungs, style="gap: 0"),
        div("stack", heading("Where it says yes", "dashed: the true bed"), div("maps", maps)),
    )
    return Picture(_CSS + html, _verdict(stages))


def _result(result: Stage) -> str:
    figures = f"<span>{result.score:.0%}</span><span>{result.rules.n_conditions:,}</span>"
    return track(result.score) + figures


def _verdict(stages: list[Stage]) -> str:
    now = stages[-1]
    if len(stages) == 1:
        return (
            f"As published, it paints <b>{now.share_of_yes:.0%}</b> of the maps, though the beds "
            f"fill only {truth().to_numpy().mean():.0%}. Flip the first switch."
        )
    last_switch = STEPS[len(stages) - 2]  # The first stage has no switch on.
    before = f"{stages[-2].score:.0%}"
    after = f"{now.score:.0%}"
    change = f"stays at {after}" if before == after else f"goes from {before} to <b>{after}</b>"
    verdict = f"<b>{_TITLES[last_switch]}</b> {_WHAT_IT_DOES[last_switch]}. The score {change}."
    if last_switch == STEPS[-1]:
        verdict += " These are now our default settings."
    return verdict


LESSON = Lesson(
    key="additions",
    short_title="Additions",
    intro=(
        "Our learner comes from a doctoral thesis. Here it meets a garden where one record in ten "
        "is wrong, so stray flowers turn up everywhere.\n\n"
        "As we read the thesis, it keeps every rule that wins a token. Even a stray flower has "
        "one, and it goes to some very broad rule. So the learner predicts nearly everything.\n\n"
        "Switch on our additions, one by one. They are scored on a new garden, with no wrong "
        "records."
    ),
    controls=[
        LessonControl(name="steps", label="", options=numbers(range(len(STEPS) + 1)), default=0),
        LUCK,
    ],
    draw=draw,
    question=(
        "Which switch matters most? And with all of them on, how much does breeding still matter?"
    ),
    answer=(
        "**Final selection**, by far: it more than doubles the score, and drops over nine "
        "conditions in ten. Small steps up or down after it can be luck, so try other seeds. As "
        "for breeding: with every addition on and every operator of lesson 3 off, this garden "
        "scores just the same. Each bed is one plain rectangle, which newcomers and local search "
        "find by themselves. The next lesson has a harder garden."
    ),
)
