"""Lesson 5: token competition."""

from mlcore.lessons.garden import SUNFLOWER
from mlcore.lessons.tokens import BEDS, RARE, THESIS, Champions, TokenGame, play, published_run
from mlcore.support.messages import counted
from pages.views.learn.drawing import (
    colour,
    div,
    edits,
    flower,
    garden_map,
    heading,
    keys,
    meter,
    named,
    player,
    rectangle,
    small,
    tag,
    tiles,
    track,
)
from pages.views.learn.lesson import LUCK, Lesson, LessonControl, Picture

_CSS = """<style>
.game { display: grid; grid-template: auto repeat(3, 5em) / 4.5em repeat(4, 5em) 7em 7em 15em;
  gap: 0.45em; place-items: center; justify-content: center; text-align: center; }
.game button { width: 100%; height: 100%; border-radius: 0.6em; display: grid; place-items: center;
  box-shadow: inset 0 0 0 1px var(--line); }
.game .flower { width: 1.8em; height: 1.8em; }
.game .figure { font-size: 1.4em; }
.coin { width: 2.6em; height: 2.6em; border-radius: 50%; align-content: center; color: #4a3300;
  background: #F5C542; box-shadow: inset 0 0 0 0.22em #C98F00; font-size: 1.1em; }
@container (max-width: 620px) {
  .game { grid-template: auto repeat(3, 4em) / 2.4em repeat(4, 3.1em) repeat(3, 1fr); gap: 0.2em; }
  .game .figure { font-size: 1.15em; }
  .coin { font-size: 0.95em; }
}
</style>"""
_COVERED = "background: color-mix(in srgb, var(--accent) 28%, transparent)"
_RULES = "ABC"
_SIDES = {"with": True, "without": False}


def draw(part: str, covers: tuple[int, ...], luck: int) -> Picture:
    return _game(covers) if part == "game" else _runs(luck)


def _game(covers: tuple[int, ...]) -> Picture:
    """Draw one round. `covers` has a 0 or 1 for each rule and plot, one rule after another."""
    game = play(covers)
    n_plots = THESIS.shape[1]
    cells = ["<i></i>"]
    cells += [div("", flower(SUNFLOWER), "<br>", small(f"plot {k + 1}")) for k in range(n_plots)]
    for title, note in (
        ("Fitness", "plots covered"),
        ("× Share", "of the tokens"),
        ("= New fitness", "decides who breeds"),
    ):
        cells.append(div("", f"<b>{title}</b><br>", small(note)))
    for row, (name, fitness, won, corrected) in enumerate(zip(_RULES, *game, strict=True)):
        cells.append(f"<b>Rule {name}</b>")
        for plot in range(n_plots):
            place = row * n_plots + plot
            on = covers[place]
            button = tag(
                "button",
                "",
                div("coin", "★") if won[plot] else small("beaten" if on else ""),
                value=1 - on,
                style=_COVERED if on else None,
                aria_pressed="true" if on else "false",
                **edits("covers", place, f"rule {name} covers plot {plot + 1}"),
            )
            cells.append(button)
        result = div("figure", f"<b>{corrected:g}</b>") + track(corrected / n_plots)
        cells += [div("figure", str(fitness)), div("figure", f"× {won.sum()}/{n_plots}")]
        cells.append(div("", result, style="width: 80%"))
    legend = {
        "the rule covers the plot (click to change)": _COVERED,
        "and wins its token": "background: #F5C542; border: 2px solid #C98F00; border-radius: 50%",
    }
    return Picture(_CSS + div("game", cells) + "<br>" + keys(legend), _outcome(game))


def _outcome(game: TokenGame) -> str:
    rules = list(zip(_RULES, game.fitness, game.won.sum(axis=1), game.corrected, strict=True))
    for loser, fitness, n_won, corrected in rules:
        for winner, winners_fitness, _, winners_corrected in rules:
            if winners_fitness < fitness and winners_corrected > corrected:
                return (
                    f"<b>{winner} overtakes {loser}.</b> {loser} covers more, but wins "
                    f"{counted(n_won, 'token')}: others already do its work."
                )
    n_left = int((~game.won.any(axis=0)).sum())
    left = f" No rule covers {counted(n_left, 'plot')}." if n_left else ""
    return f"No rule overtakes a fitter one here. In a tie, the earlier rule gets the token.{left}"


def _runs(seed: int) -> Picture:
    """Draw a film of two runs from the same start, with tokens and without."""
    runs = {side: published_run(competing, seed) for side, competing in _SIDES.items()}
    beds = "".join(rectangle(box, "bed") for bed in BEDS.values() for box in bed)
    panels = (
        div(
            "stack",
            heading(f"{side.capitalize()} tokens", "the best rule for each plant; dashed: its bed"),
            div(
                "row",
                garden_map(17, f"The best rules {side} tokens", tag("g", data_slot=side), beds),
                div("stack", data_slot=f"{side}-figures", style="width: 8em"),
                style="--gap: 0.8em",
            ),
        )
        for side in runs
    )
    frames = [{"moment": f"generation {place}"} for place in range(len(runs["with"]))]
    for side, run in runs.items():
        for frame, champions in zip(frames, run, strict=True):
            frame[side], frame[f"{side}-figures"] = _champions(champions)
    html = div("row", panels, style="--gap: 2.4em") + "<br>" + player(len(frames), "Generation")
    kept, lost = (run[-1].fitness[list(BEDS).index(RARE)] for run in runs.values())
    verdict = (
        f"In the end, the best rule for the rare {named(RARE)} has a fitness of <b>{kept:.2f}</b> "
        f"with tokens and <b>{lost:.2f}</b> without. Both runs are GC-1 with the published "
        "settings."
    )
    prompt = f"Both runs start from the same rules. Press <b>Play</b>, and watch the {named(RARE)}."
    return Picture(html, verdict, frames, prompt)


def _champions(champions: Champions) -> tuple[str, str]:
    """Return one frame's regions, and the figures that stand beside them."""
    covers, fitness, copies = champions
    figures = [
        small("Fitness"),
        *(
            meter(named(plant), score, colour(plant), f"{score:.2f}")
            for plant, score in zip(BEDS, fitness, strict=True)
        ),
        "<br>",
        small("Rules that only copy the best sunflower rule"),
        meter("", copies, "#888"),
    ]
    regions = (tiles(cover, colour(plant)) for plant, cover in zip(BEDS, covers, strict=True))
    return "".join(regions), "".join(figures)


_STARTS = {
    "The thesis's example": tuple(THESIS.ravel().tolist()),
    "Three copies": (1, 1, 1, 0) * 3,
    "Teamwork": (1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1),
}

LESSON = Lesson(
    key="tokens",
    short_title="Tokens",
    intro=(
        "If only the fittest rules breed, soon most are copies of one, and nobody looks after the "
        "rare plants.\n\n"
        "So each flower holds one **token**, which goes to the fittest rule that covers it. A "
        "rule's fitness is then multiplied by its share of the tokens. Copying earns nothing, and "
        "doing what nobody else does pays."
    ),
    controls=[
        LessonControl(
            name="part",
            label="Show",
            options={"One round": "game", "A whole run": "run"},
            default="game",
        ),
        LessonControl(
            name="covers",
            label="Start from",
            options=_STARTS,
            default=_STARTS["The thesis's example"],
            places=[(0, 1)] * THESIS.size,
            help="The first is from J. L. Ávila Jiménez's thesis, which describes this learner.",
            only_if=("part", "game"),
        ),
        LUCK._replace(only_if=("part", "run")),
    ],
    draw=draw,
    question="Play **A whole run**. Without tokens, why do the bluebell's rules get *worse*?",
    answer=(
        "The best sunflower rules are the fittest of all, so they breed most. Their copies soon "
        "crowd out the bluebell rules that the run began with. That is the published algorithm. "
        "Our default settings keep good rules in an archive, and aim newcomers at every label, so "
        "they find this bed with tokens or without. But where a label needs many rules that are "
        "hard to find, tokens keep each one alive to breed the next. To see that, switch them off "
        "on the Evolve page, with the lecture rooms."
    ),
)
