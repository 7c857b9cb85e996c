"""Lesson 4: rules as regions."""

from mlcore.lessons.garden import SUNFLOWER
from mlcore.lessons.regions import (
    ACROSS,
    BED,
    BUDGETS,
    N_SIDES,
    NEW_ACROSS,
    NOISES,
    RegionFit,
    study,
)
from pages.ui import live_chart, style
from pages.views.learn.drawing import (
    DOT_KEYS,
    RULE_KEY,
    div,
    dots,
    garden_map,
    heading,
    keys,
    meter,
    player,
    rectangle,
    region,
    small,
    tag,
    track,
)
from pages.views.learn.lesson import LUCK, Lesson, LessonControl, Picture, numbers

_CSS = """<style>
.budget { display: grid; grid-template-columns: 3.4em 1fr 3.4em 1fr 3.4em; gap: 0.5em;
  align-items: center; padding: 0.3em 0.5em; border-radius: 0.4em; }
.budget small + small { grid-column: span 2; }
.budget.now { background: color-mix(in srgb, var(--accent) 14%, transparent); font-weight: 600; }
@container (max-width: 620px) {
  .map { font-size: 0.8em; margin: auto; }
  .budget { padding-block: 0.1em; }
}
</style>"""
# On the new plots, a smaller gap than this is about what chance makes: two standard errors.
_NEAR = 0.015


def draw(noise: int, budget: int, luck: int) -> Picture:
    """Draw a film of one budget's rules over the generations, beside every budget's scores."""
    X, Y, by_generation, by_budget = study(noise, budget, luck)
    layers = tag("g", data_slot="regions"), rectangle(BED, "bed"), dots(X, Y[SUNFLOWER].to_numpy())
    legend = DOT_KEYS | {"true bed": "border: 1.5px dashed"} | RULE_KEY
    html = div(
        "row",
        div("stack", garden_map(22.8, "The plots, and the rules' regions", *layers), keys(legend)),
        div(
            "stack",
            player(len(by_generation), "Generation"),
            div("stack", data_slot="scores"),
            heading("At the end of the run", "for each budget"),
            _table(by_budget, budget),
            style="width: 27em; gap: 0.9em",
        ),
        style="--gap: 3.5em",
    )
    frames = [_frame(generation, fit) for generation, fit in enumerate(by_generation)]
    return Picture(_CSS + html, verdict(budget, by_budget), frames, chart=_chart(by_budget, noise))


def _frame(generation: int, fit: RegionFit) -> dict[str, str]:
    return {
        "moment": f"generation {generation}",
        "regions": "".join(map(region, fit.regions)),
        "scores": meter(f"Right on these {ACROSS**2} plots", fit.training, style.TRAINING)
        + meter(f"Right on {NEW_ACROSS**2:,} new plots", fit.held_out, style.HELD_OUT),
    }


def _table(by_budget: dict[int, RegionFit], chosen: int) -> str:
    rows = (
        div(
            "budget now" if budget == chosen else "budget",
            f"<span>{budget}</span>",
            f"{track(fit.training, style.TRAINING)}<span>{fit.training:.0%}</span>",
            f"{track(fit.held_out, style.HELD_OUT)}<span>{fit.held_out:.0%}</span>",
        )
        for budget, fit in by_budget.items()
    )
    return div("", div("budget", map(small, ("Budget", "These plots", "New plots"))), rows)


def _chart(by_budget: dict[int, RegionFit], noise: int) -> live_chart.Figure:
    fits = by_budget.values()
    series = (
        ("Training plots", [fit.training for fit in fits], style.TRAINING),
        ("New plots", [fit.held_out for fit in fits], style.HELD_OUT),
    )
    return live_chart.figure(
        [
            {"name": name, "x": list(by_budget), "y": scores, "line": {"color": paint}}
            for name, scores, paint in series
        ],
        height=300,
        narrow=500,
        title={"text": f"A synthetic garden with {noise}% flukes", "font": {"size": 14}},
        xaxis=live_chart.axis("Budget of conditions", type="category"),
        yaxis=live_chart.axis("Share of plots right", tickformat=".0%"),
        showlegend=True,
    )


def verdict(budget: int, by_budget: dict[int, RegionFit]) -> str:
    """Compare a budget with that of one condition for each side of the bed, as the answer does."""
    fit = by_budget[budget]
    four = by_budget[N_SIDES]
    right = f"right on {fit.held_out:.0%} of new plots"
    if budget < N_SIDES:
        return (
            f"<b>Too simple.</b> {budget} conditions cannot fence in a bed with four sides. "
            f"This budget is {right}, and a budget of 4 on {four.held_out:.0%}."
        )
    if fit.n_conditions <= N_SIDES:
        if max(other.held_out for other in by_budget.values()) - fit.held_out < _NEAR:
            return (
                f"<b>About right.</b> Four conditions are {right}, and no larger budget does "
                "much better."
            )
        return (
            "<b>An unlucky search.</b> Four conditions are enough, but this run's best rectangle "
            f"misses part of the bed. It is {right}. Try another seed."
        )
    rules = f"The final rules use {fit.n_conditions} conditions"
    if fit.held_out - four.held_out >= _NEAR:
        return (
            f"<b>A patch.</b> This run's best rectangle misses part of the bed, and another fills "
            f"that in. {rules}, and are {right}."
        )
    outcome = "Overfitting." if four.held_out - fit.held_out >= _NEAR else "No real gain."
    return (
        f"<b>{outcome}</b> {rules}. They are right on {fit.training:.0%} of the plots that they "
        f"learned from, and on {fit.held_out:.0%} of new ones. A budget of 4 gets "
        f"{four.held_out:.0%} of those."
    )


LESSON = Lesson(
    key="regions",
    short_title="Regions",
    intro=(
        "Each dot is a plot, and each rule is a rectangle. Sunflowers grow in the dashed bed, "
        "which the learner cannot see, and elsewhere by a **fluke**.\n\n"
        "Unlike our default, this learner is eager: it keeps any rule that explains one more dot "
        "without a mistake. **Play** shows how."
    ),
    controls=[
        LessonControl(
            name="noise",
            label="Flukes (noise)",
            options={f"{noise}%": noise for noise in NOISES},
            default=20,
        ),
        LessonControl(
            name="budget", label="Budget of conditions", options=numbers(BUDGETS), default=32
        ),
        LUCK,
    ],
    draw=draw,
    question="With 20% flukes, the largest budget explains the most dots. Is it the best?",
    answer=(
        "No: a budget of 4 does better on new plots. The bed has four sides, so four conditions "
        "can describe it. Most of the rest are spent on fencing in flukes, and a new plot inside "
        "such a fence is no likelier to be lucky. Learning the accidents of your examples is "
        "called **overfitting**. It is why rules are judged on rows that they have never seen. "
        "Lesson 10 shows how our usual learner avoids it."
    ),
)
