"""Who holds a label's tokens over the generations: stacked bands, and their rules beside them."""

from collections import Counter
from collections.abc import Mapping
from html import escape
from textwrap import wrap
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlcore.evolution.voting.kinds import VOTINGS
from mlcore.rules.display import rule_html
from mlcore.rules.text.printing import expression_text
from mlcore.runs.jobs.run import Run
from mlcore.runs.jobs.token_bands import Band, Competition, Consequent, InModel, find_in_model
from mlcore.runs.record import Record
from mlcore.support.colours import PALETTE
from mlcore.support.messages import counted
from pages.state import run_control, session
from pages.ui import chart_names, live_chart, rule_picker, safe_text, style
from pages.ui.live_chart import Figure, axis, figure, heading
from pages.views.shared import births, run_charts

HEIGHT, AROUND_CHART = 330, 395
"""The chart's least height, and how much of the window's it leaves for the rest of the page."""
# A niche keeps its colour, and its rules take these opacities in turn.
OPACITIES = "C0", "FF", "80"
HOVER_WIDTH, CHOICE_WIDTH = 44, 36  # In letters. They fit a phone.
# A thinner band has no room for its rule's number.
LEAST_SHARE_FOR_NUMBER = 0.04
# Only a saved picture has a legend. So many long rules fit beside it without making it taller.
MOST_IN_LEGEND = 8
SWATCH = "min-width: 0.9rem; height: 0.9rem; margin-top: 0.3rem; opacity: 1"
_OPENING = "rule_to_open"


def show(run: Run, generation: int, beside: DeltaGenerator) -> None:
    if not run.history.token_winners:
        st.info("An earlier release made this run, and kept no tokens. Replay it to see them.")
        return
    consequents = run.history.consequents()
    short = chart_names.shortened_apart(tuple(map(_name, consequents)), CHOICE_WIDTH, 1)
    names = dict(zip(consequents, short, strict=True))
    consequent = beside.selectbox(
        "Tokens of",
        consequents,
        format_func=lambda labels: f"Tokens of {names[labels]}",
        key=f"consequent_{run.id}",
        persist_state="session",
        label_visibility="collapsed",
    )
    if consequent is None or not (contest := run.history.competition(consequent)).generations:
        st.info("The rules have no tokens to compete for.")
        return
    editor = run.model.editor
    in_model = find_in_model(contest, editor.current) if editor and not run.is_active else {}
    key = f"band_{run.id}_{consequent}"

    def take(pick: str) -> None:
        """A band that is in the model opens its rule, and any other is picked in the list."""
        if found := in_model.get(int(pick)):
            st.session_state[_OPENING] = found.number
        else:
            st.session_state[key] = int(pick)

    place = contest.place_of(generation)
    viewed = None if run.is_active else generation
    chart = bands_chart(contest, run.record, in_model, viewed)
    chart["layout"]["meta"]["around"] = AROUND_CHART
    if clicked := live_chart.show(chart, "competition", clickable=True):
        take(clicked)
    picked = st.session_state.get(key)
    if number := st.session_state.pop(_OPENING, None):
        session.do(run_control.open_rule, session.visit(), number)
        st.switch_page("pages/rules.py")
    with beside, st.container(key="token-holders", gap="xsmall"):
        rule_picker.show(_holder_list(contest, place, in_model, picked), str(picked), take)
    if notes := _notes(run.record, contest):
        st.caption(" ".join(notes))


def _name(consequent: Consequent) -> str:
    return " + ".join(consequent)


def _notes(record: Record, contest: Competition) -> list[str]:
    notes = []
    if VOTINGS[record.settings.voting].companion:
        notes.append(
            "A weighted run has two searches. This one seeks rules that are right by themselves. "
            "The other mends what the points so far get wrong, so its winners do not last."
        )
    if len(contest.generations) <= record.generation:
        notes.append(
            f"These tokens were recorded in {len(contest.generations):,} of "
            f"{record.generation + 1:,} generations."
        )
    return notes


def bands_chart(
    contest: Competition,
    record: Record,
    in_model: Mapping[int, InModel],
    viewed: int | None = None,
) -> Figure:
    """A click gives a band's signature, as text since it is too long for JavaScript's numbers."""
    colours = _colours(contest)
    in_legend = _bands_in_legend(contest, in_model)
    traces = []
    for band in contest.bands:
        name = expression_text(band.body)
        trace = _area(contest, name, band.n_held.tolist(), colours[band.signature])
        found = in_model.get(band.signature)
        trace["text"] = _hover_text(band, found)
        trace["showlegend"] = band.signature in in_legend
        if found:
            trace["name"] = safe_text.tick_text(f"{name} ({_relation(found)})")
        trace["meta"]["pick"] = str(band.signature)
        traces.append(trace)
    rest = {
        "smaller winners": (contest.held_by_others, style.BASELINE + "80"),
        "no winner": (contest.n_unheld, style.BASELINE + "1A"),
    }
    for name, (n_tokens, colour) in rest.items():
        if n_tokens.any():
            traces.append(_area(contest, name, n_tokens.tolist(), colour) | {"text": name})

    title = f"Who holds the tokens of {safe_text.tick_text(_name(contest.consequent), 40)}"
    layout: dict[str, Any] = {
        "annotations": [heading(title, (), 0, 1), *_numbers(contest, in_model)],
        "shapes": [],
    }
    if len(in_legend) < len(contest.bands):
        named = f"The legend names {len(in_legend)} of the {len(contest.bands):,} bands."
        layout["meta"] = {"caption": f"Each band is a rule. {named}"}
    run_charts.mark_generations(layout, record, viewed)
    return figure(
        traces,
        HEIGHT,
        top=28,
        narrow=0,
        uirevision=f"{record.created.isoformat()} {contest.consequent}",
        hovermode="closest",
        xaxis=axis("generation", range=(0, run_charts.last_on_axis(record)), showgrid=False),
        yaxis=axis(
            "tokens (rows with the label)",
            range=(0, max(1, int(contest.n_tokens.max()))),
            showgrid=False,
        ),
        **layout,
    )


def _bands_in_legend(contest: Competition, in_model: Mapping[int, InModel]) -> set[int]:
    """Return their signatures. The model's rules come first, and then the largest bands."""
    ranked = sorted(
        contest.bands, key=lambda band: (band.signature not in in_model, -band.n_held.sum())
    )
    return {band.signature for band in ranked[:MOST_IN_LEGEND]}


def _area(contest: Competition, name: str, n_tokens: list[int], colour: str) -> dict[str, Any]:
    generations: list[float] = [*contest.generations]
    columns = {"holder": name, "generation": generations, "tokens": n_tokens}
    if len(generations) == 1:  # A band needs two ends.
        generations, n_tokens = [generations[0], generations[0] + 0.5], n_tokens * 2
    return {
        "name": safe_text.tick_text(name),
        "meta": {"columns": columns},
        "x": generations,
        "y": n_tokens,
        "stackgroup": "tokens",
        "mode": "lines",
        "line": {"width": 1, "color": "rgba(255, 255, 255, 0.9)"},
        "fillcolor": colour,
        "hoveron": "fills",
        "hoverinfo": "text",
        "hoverlabel": {"bgcolor": "white", "font": {"color": "black"}, "align": "left"},
    }


def _colours(contest: Competition) -> dict[int, str]:
    """Return each band's colour, by its signature."""
    colours, n_so_far = {}, Counter[int]()
    for band in contest.bands:
        opacity = OPACITIES[n_so_far[band.niche] % len(OPACITIES)]
        colours[band.signature] = PALETTE[band.niche % len(PALETTE)] + opacity
        n_so_far[band.niche] += 1
    return colours


def _numbers(contest: Competition, in_model: Mapping[int, InModel]) -> list[dict[str, Any]]:
    """Name the model's rules on the bands that last to the end."""
    numbers, below = [], 0
    for band in contest.bands:
        n_held = int(band.n_held[-1])
        has_room = n_held >= LEAST_SHARE_FOR_NUMBER * contest.n_tokens[-1]
        if has_room and (found := in_model.get(band.signature)):
            numbers.append(
                {"text": f"rule {found.number}", "font": {"size": 10, "color": "black"}}
                | {"x": contest.generations[-1], "y": below + n_held / 2, "xanchor": "right"}
                | {"showarrow": False, "bgcolor": "rgba(255, 255, 255, 0.75)", "borderpad": 0}
            )
        below += n_held
    return numbers


def _relation(found: InModel) -> str:
    relation = "" if found.relation == "the same" else f"{found.relation} "
    return f"{relation}rule {found.number}"


def _hover_text(band: Band, found: InModel | None) -> str:
    sentences = [f"IF {expression_text(band.body)}", *_story(band)]
    if found:
        sentences.append(f"Click to open rule {found.number}")
    lines = (line for sentence in sentences for line in wrap(sentence, HOVER_WIDTH))
    return "<br>".join(map(safe_text.chart_text, lines))


def _story(band: Band) -> list[str]:
    if band.predecessor is None:
        return [births.text(band.origin)]
    deed = "Took over from" if band.took_over else "Won most of its tokens from"
    whom = "its parent, IF" if band.succeeds_its_parent else "IF"
    return [births.text(band.origin), f"{deed} {whom} {band.predecessor}"]


def _holder_list(
    contest: Competition, place: int, in_model: Mapping[int, InModel], picked: int | None
) -> str:
    """List one generation's holders as they are stacked, below any picked rule that has gone."""
    colours = _colours(contest)

    def line(band: Band) -> str:
        swatch = f'<span style="{SWATCH}; background: {colours[band.signature]}"></span>'
        found = in_model.get(band.signature)
        tag = rule_html.tag(_relation(found)) if found else ""
        return (
            f'<div class="rule" data-pick="{band.signature}">{swatch}<div><b>IF</b> '
            f'<span class="body">{escape(expression_text(band.body))}</span>{tag}'
            f'<div class="birth">{escape(". ".join(_story(band)))}</div></div>'
            f'<span class="figures">{band.n_held[place]:,}</span></div>'
        )

    holding = [band for band in reversed(contest.bands) if band.n_held[place]]
    gone = [band for band in contest.bands if band.signature == picked and not band.n_held[place]]
    n_tokens = int(contest.n_tokens[place])
    n_held = n_tokens - int(contest.n_unheld[place])
    title = (
        f"In generation {contest.generations[place]}, rules hold {n_held:,} of "
        f"{counted(n_tokens, 'token')}"
    )
    html = f"<b>{title}</b>{''.join(map(line, holding))}"
    if n_others := int(contest.held_by_others[place]):
        html += rule_html.note(f"Smaller winners hold {n_others:,}.")
    if gone:
        html = f"<b>The band that you picked</b>{line(gone[0])}{html}"
    return html
