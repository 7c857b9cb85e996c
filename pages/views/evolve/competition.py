"""Who holds a label's tokens over the generations: stacked bands, and their rules beside them."""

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
from mlcore.support.messages import counted
from pages.state import run_control, session
from pages.ui import chart_names, live_chart, rule_picker, safe_text, style
from pages.ui.live_chart import Figure, axis, figure, heading, whole_ticks
from pages.views.evolve import band_colours
from pages.views.shared import births, run_charts

# In pixels: the chart's least height, and what the rest of the page takes of the window's.
HEIGHT = 330
AROUND_CHART = 395
# In characters. They fit a phone.
HOVER_WIDTH = 44
CHOICE_WIDTH = 36
# A thinner band has no room for its rule's number.
LEAST_SHARE_FOR_NUMBER = 0.04
# Only a saved picture has a legend. So many long rules fit beside it without making it taller.
MOST_IN_LEGEND = 8
SWATCH_STYLE = "min-width: 0.9rem; height: 0.9rem; margin-top: 0.3rem; opacity: 1"
# In the session's state: the rule to open. A click's callback cannot switch the page itself.
_RULE_TO_OPEN = "rule_to_open"


def show(run: Run, generation: int, beside: DeltaGenerator) -> None:
    """Draw the bands, and in `beside` the choice of label and one generation's holders."""
    if not run.history.token_winners:
        st.info("An earlier release made this run, and kept no tokens. Replay it to see them.")
        return
    consequent = _choose_consequent(run, beside)
    competition = None if consequent is None else run.history.competition(consequent)
    if competition is None or not competition.generations:
        st.info("The rules have no tokens to compete for.")
        return
    editor = run.model.editor
    in_model = find_in_model(competition, editor.current) if editor and not run.is_active else {}
    picked_key = f"band_{run.id}_{consequent}"

    def take(signature: str) -> None:
        """A band that is in the model opens its rule, and any other is picked in the list."""
        if found := in_model.get(int(signature)):
            st.session_state[_RULE_TO_OPEN] = found.number
        else:
            st.session_state[picked_key] = int(signature)

    viewed = None if run.is_active else generation
    chart = bands_chart(competition, run.record, in_model, viewed)
    chart["layout"]["meta"]["around"] = AROUND_CHART
    if clicked := live_chart.show(chart, "competition", clickable=True):
        take(clicked)
    if number := st.session_state.pop(_RULE_TO_OPEN, None):
        session.do(run_control.open_rule, session.visit(), number)
        st.switch_page("pages/rules.py")
    picked = st.session_state.get(picked_key)
    holders = _holder_list(competition, competition.place_of(generation), in_model, picked)
    with beside, st.container(key="token-holders", gap="xsmall"):
        rule_picker.show(holders, str(picked), take)
    if notes := _notes(run.record, competition):
        st.caption(" ".join(notes))


def _choose_consequent(run: Run, place: DeltaGenerator) -> Consequent | None:
    consequents = run.history.consequents()
    short_names = chart_names.shortened_apart(tuple(map(_name, consequents)), CHOICE_WIDTH, 1)
    names = dict(zip(consequents, short_names, strict=True))
    return place.selectbox(
        "Tokens of",
        consequents,
        format_func=lambda labels: f"Tokens of {names[labels]}",
        key=f"consequent_{run.id}",
        persist_state="session",
        label_visibility="collapsed",
    )


def _name(consequent: Consequent) -> str:
    return " + ".join(consequent)


def _notes(record: Record, competition: Competition) -> list[str]:
    notes = []
    if VOTINGS[record.settings.voting].companion:
        notes.append(
            "A weighted run has two searches. This is the one for rules that are right by "
            "themselves. The other corrects the points so far, so its winners keep changing."
        )
    if len(competition.generations) <= record.generation:
        notes.append(
            f"These tokens were recorded in {len(competition.generations):,} of "
            f"{record.generation + 1:,} generations."
        )
    return notes


def bands_chart(
    competition: Competition,
    record: Record,
    in_model: Mapping[int, InModel],
    viewed: int | None = None,
) -> Figure:
    """Draw the bands. `in_model` has, by signature, those that the model has a rule for.

    A click gives a band's signature, as text since it is too long for JavaScript's numbers.
    """
    colours = band_colours.choose(competition.bands)
    in_legend = _bands_in_legend(competition, in_model)
    traces = []
    for band in competition.bands:
        name = expression_text(band.body)
        trace = _area(competition, name, band.n_held.tolist(), colours[band.signature])
        found = in_model.get(band.signature)
        trace["text"] = _hover_text(band, found)
        trace["showlegend"] = band.signature in in_legend
        if found:
            trace["name"] = safe_text.tick_text(f"{name} ({_relation(found)})")
        trace["meta"]["pick"] = str(band.signature)
        traces.append(trace)
    rest = {
        "smaller winners": (competition.held_by_others, style.BASELINE + "80"),
        "no winner": (competition.n_unheld, style.BASELINE + "1A"),
    }
    for name, (n_tokens, colour) in rest.items():
        if n_tokens.any():
            traces.append(_area(competition, name, n_tokens.tolist(), colour) | {"text": name})

    title = f"Who holds the tokens of {safe_text.tick_text(_name(competition.consequent), 40)}"
    layout: dict[str, Any] = {
        "annotations": [heading(title, (), 0, 1), *_rule_numbers(competition, in_model)],
        "shapes": [],
    }
    if len(in_legend) < len(competition.bands):
        named = f"The legend names {len(in_legend)} of the {len(competition.bands):,} bands."
        layout["meta"] = {"caption": f"Each band is a rule. {named}"}
    run_charts.mark_generations(layout, record, viewed)
    last = run_charts.last_on_axis(record)
    return figure(
        traces,
        HEIGHT,
        top=28,
        narrow=0,
        uirevision=f"{record.created.isoformat()} {competition.consequent}",
        hovermode="closest",
        xaxis=axis("generation", range=(0, last), showgrid=False, **whole_ticks(last)),
        yaxis=axis(
            "tokens (rows with the label)",
            range=(0, max(1, int(competition.n_tokens.max()))),
            showgrid=False,
        ),
        **layout,
    )


def _bands_in_legend(competition: Competition, in_model: Mapping[int, InModel]) -> set[int]:
    """Return their signatures. The model's rules come first, and then the largest bands."""
    ranked = sorted(
        competition.bands, key=lambda band: (band.signature not in in_model, -band.n_held.sum())
    )
    return {band.signature for band in ranked[:MOST_IN_LEGEND]}


def _area(competition: Competition, name: str, n_tokens: list[int], colour: str) -> dict[str, Any]:
    generations: list[float] = [*competition.generations]
    columns = {"holder": name, "generation": generations, "tokens": n_tokens}
    if len(generations) == 1:  # A band needs two ends.
        generations = [generations[0], generations[0] + 0.5]
        n_tokens = [n_tokens[0], n_tokens[0]]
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


def _rule_numbers(
    competition: Competition, in_model: Mapping[int, InModel]
) -> list[dict[str, Any]]:
    """Return annotations that name the model's rules, on the bands that last to the end."""
    annotations = []
    n_below = 0
    for band in competition.bands:
        n_held = int(band.n_held[-1])
        has_room = n_held >= LEAST_SHARE_FOR_NUMBER * competition.n_tokens[-1]
        if has_room and (found := in_model.get(band.signature)):
            annotations.append(
                {
                    "text": f"rule {found.number}",
                    "font": {"size": 10, "color": "black"},
                    "x": competition.generations[-1],
                    "y": n_below + n_held / 2,
                    "xanchor": "right",
                    "showarrow": False,
                    "bgcolor": "rgba(255, 255, 255, 0.75)",
                    "borderpad": 0,
                }
            )
        n_below += n_held
    return annotations


def _relation(found: InModel) -> str:
    """Return a text such as "rule 3" or "part of rule 3"."""
    if found.relation == "the same":
        return f"rule {found.number}"
    return f"{found.relation} rule {found.number}"


def _hover_text(band: Band, found: InModel | None) -> str:
    sentences = [f"IF {expression_text(band.body)}", *_history(band)]
    if found:
        sentences.append(f"Click to open rule {found.number}")
    lines = (line for sentence in sentences for line in wrap(sentence, HOVER_WIDTH))
    return "<br>".join(map(safe_text.chart_text, lines))


def _history(band: Band) -> list[str]:
    """Say how a band's rule was born, and where its tokens came from."""
    if band.predecessor is None:
        return [births.text(band.origin)]
    verb = "Took over from" if band.took_over else "Won most of its tokens from"
    whom = "its parent, IF" if band.succeeds_its_parent else "IF"
    return [births.text(band.origin), f"{verb} {whom} {band.predecessor}"]


def _holder_list(
    competition: Competition, place: int, in_model: Mapping[int, InModel], picked: int | None
) -> str:
    """List one generation's holders as they are stacked, below any picked rule that has gone."""
    colours = band_colours.choose(competition.bands)

    def line(band: Band) -> str:
        swatch = f'<span style="{SWATCH_STYLE}; background: {colours[band.signature]}"></span>'
        found = in_model.get(band.signature)
        tag = rule_html.tag(_relation(found)) if found else ""
        return (
            f'<div class="rule" data-pick="{band.signature}">{swatch}<div><b>IF</b> '
            f'<span class="body">{escape(expression_text(band.body))}</span>{tag}'
            f'<div class="birth">{escape(". ".join(_history(band)))}</div></div>'
            f'<span class="figures">{band.n_held[place]:,}</span></div>'
        )

    holding = [band for band in reversed(competition.bands) if band.n_held[place]]
    gone = [
        band for band in competition.bands if band.signature == picked and not band.n_held[place]
    ]
    n_tokens = int(competition.n_tokens[place])
    n_held = n_tokens - int(competition.n_unheld[place])
    title = (
        f"In generation {competition.generations[place]}, rules hold {n_held:,} of "
        f"{counted(n_tokens, 'token')}"
    )
    html = f"<b>{title}</b>{''.join(map(line, holding))}"
    if n_others := int(competition.held_by_others[place]):
        html += rule_html.note(f"Smaller winners hold {n_others:,}.")
    if gone:
        html = f"<b>The band that you picked</b>{line(gone[0])}{html}"
    return html
