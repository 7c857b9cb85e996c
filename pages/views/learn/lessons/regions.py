"""Lesson 4: rules as regions."""

from mlcore.lessons.garden import SIDE, SUNFLOWER
from mlcore.lessons.regions import ACROSS, BED, BUDGETS, NEW_ACROSS, NOISES, Fit, study
from mlcore.support.messages import counted
from pages.ui import style
from pages.views.learn.drawing import (
    colour,
    div,
    garden_map,
    heading,
    keys,
    meter,
    player,
    rectangle,
    tag,
)
from pages.views.learn.lesson import LUCK, Control, Lesson, Picture

_PAINT = colour(SUNFLOWER)
_RULE = "#009E73"
_LEFT, _STEP, _TOP, _BOTTOM, _LOWEST = 70, 72, 10, 170, 0.5


def draw(noise: int, budget: int, luck: int) -> Picture:
    X, Y, by_generation, by_budget = study(noise, budget, luck)
    dots = (
        tag("circle", cx=sun, cy=SIDE - water, r=0.14, fill=_PAINT)
        if grows
        else tag("circle", cx=sun, cy=SIDE - water, r=0.1, fill="none", stroke="var(--faint)")
        for sun, water, grows in zip(X["sun"], X["water"], Y[SUNFLOWER], strict=True)
    )
    layers = tag("g", data_slot="regions"), rectangle(BED, "bed"), dots
    legend = {
        "sunflower": f"background: {_PAINT}; border-radius: 50%",
        "none": "border: 1px solid; border-radius: 50%",
        "true bed": "border: 1.5px dashed",
        "rule": f"border: 2px solid {_RULE}; background: {_RULE}33",
    }
    html = div(
        "row",
        div("stack", garden_map(22.8, "The plots, and the rules' regions", *layers), keys(legend)),
        div(
            "stack",
            player(len(by_generation), "Generation"),
            div("stack", data_slot="scores"),
            heading("At the end of the run", "for each budget"),
            _chart(by_budget, budget),
            style="width: 27em; gap: 0.9em",
        ),
        style="--gap: 3.5em",
    )
    frames = [_frame(generation, fit) for generation, fit in enumerate(by_generation)]
    return Picture(html, _verdict(by_budget[budget], by_budget), frames)


def _frame(generation: int, fit: Fit) -> dict[str, str]:
    return {
        "moment": f"generation {generation}",
        "regions": "".join(rectangle(b, "region", fill=_RULE, stroke=_RULE) for b in fit.regions),
        "scores": meter(f"Right on these {ACROSS**2} plots", fit.training, style.TRAINING)
        + meter(f"Right on {NEW_ACROSS**2:,} new plots", fit.held_out, style.HELD_OUT),
    }


def _chart(by_budget: dict[int, Fit], budget: int) -> str:
    def height(score: float) -> float:
        return _BOTTOM - (score - _LOWEST) / (1 - _LOWEST) * (_BOTTOM - _TOP)

    across = {own: _LEFT + place * _STEP for place, own in enumerate(by_budget)}
    band = {"x": across[budget] - 18, "y": 0, "width": 36, "height": _BOTTOM + 26, "rx": 8}
    parts = [tag("rect", **band, fill="var(--line)", opacity=0.5, style="transition: x 0.3s")]
    for score in (_LOWEST, 0.75, 1.0):
        y = height(score)
        parts.append(tag("line", x1=42, x2=390, y1=y, y2=y, stroke="var(--line)"))
        parts.append(tag("text", "", f"{score:.0%}", x=18, y=y))
    parts += [tag("text", "", str(own), x=x, y=_BOTTOM + 14) for own, x in across.items()]
    parts.append(tag("text", "", "most conditions allowed", x=215, y=_BOTTOM + 38))
    for field, paint in (("training", style.TRAINING), ("held_out", style.HELD_OUT)):
        points = [(across[own], height(getattr(fit, field))) for own, fit in by_budget.items()]
        line = " ".join(f"{x},{y:.1f}" for x, y in points)
        parts.append(tag("polyline", points=line, fill="none", stroke=paint, stroke_width=2.5))
        parts += [tag("circle", cx=x, cy=y, r=4.5, fill=paint) for x, y in points]
    label = "Both scores by budget"
    return tag(
        "svg",
        "",
        tag("g", "", parts, font_size=13),
        viewBox="0 0 400 216",
        role="img",
        aria_label=label,
    )


def _verdict(own: Fit, by_budget: dict[int, Fit]) -> str:
    best = max(by_budget.values(), key=lambda fit: fit.held_out)
    made = f"The final rules use {counted(own.n_conditions, 'condition')}"
    if best.held_out - own.held_out < 0.015:
        return f"<b>About right.</b> {made}, and no other budget does much better on new plots."
    if own.n_conditions < best.n_conditions:
        made = made if own.regions else "No rule that is never wrong fits in this budget"
        return (
            f"<b>Too simple.</b> {made}. That gets {own.held_out:.0%} of new plots right, and a "
            f"larger budget gets {best.held_out:.0%}."
        )
    return (
        f"<b>Overfitting.</b> {made}, and are right on {own.training:.0%} of the plots that they "
        f"learned from, but on {own.held_out:.0%} of new ones. A smaller budget gets "
        f"{best.held_out:.0%} of those."
    )


LESSON = Lesson(
    "regions",
    "Regions",
    "Each dot is a plot, and each rule is a rectangle. Sunflowers grow in the dashed bed, which "
    "the learner cannot see, and elsewhere by a **fluke**.\n\n"
    "Unlike our default, this learner is eager: it keeps any rule that explains one more dot "
    "without a mistake. Press **Play**.",
    [
        Control("noise", "Flukes (noise)", {f"{own}%": own for own in NOISES}, 20),
        Control("budget", "Budget of conditions", {str(own): own for own in BUDGETS}, 32),
        LUCK,
    ],
    draw,
    "With 20% flukes, the largest budget explains the most dots. Is it the best?",
    "No: a budget of 4 does better on new plots. The bed has four sides, so four conditions "
    "can describe it. The rest are spent on fencing in flukes, and a new plot inside such a fence "
    "is no likelier to be lucky. Learning the accidents of your examples is called "
    "**overfitting**. It is why rules are judged on rows that they have never seen.",
)
