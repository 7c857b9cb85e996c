"""A run as one HTML file that needs no network."""

from html import escape

import pandas as pd
import plotly.graph_objects as go

from mlcore.data import statistics
from mlcore.evaluation.inspection import PART_NAMES
from mlcore.evolution.settings import PARAMETERS
from mlcore.metrics import METRICS
from mlcore.runs import recipe
from mlcore.runs.editor import RuleEditor
from mlcore.runs.run import Run
from mlcore.support.messages import counted
from pages.ui import rule_html, style
from pages.views.shared import run_charts, score_views

_CSS = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; font-size: 0.9rem; }
th, td { padding: 0.15rem 0.7rem; border-bottom: 1px solid #8883; text-align: left; }
pre { background: #8881; padding: 1rem; white-space: pre-wrap; }
"""


def write(run: Run, editor: RuleEditor) -> str:
    tried = editor.current
    rules, part = tried.rules, tried.parts[0]
    data, summary, rows = (
        tried.data,
        statistics.summarise(tried.data),
        f"{PART_NAMES[part]} rows",
    )
    title = escape(f"Rules for {data.name}")
    baseline = tried.baseline_scores(part)[editor.metric]
    lead = (
        f"{style.size_text(len(rules), rules.n_conditions)}. "
        f"{METRICS[editor.metric].title} is {tried.score(editor.metric, part):.3f} on {rows}; "
        f"always predicting the commonest labels gives {baseline:.3f}."
    )
    if editor.draft.n_edits:
        lead += " The rules were edited by hand, so the scores may be optimistic."
    train, test = tried.split
    facts = (
        f"{counted(len(data.Y), 'row')}, of which {len(train):,} were trained on and "
        f"{len(test):,} held out. {counted(data.X.shape[1], 'feature')} and "
        f"{counted(data.Y.shape[1], 'label')}, with {summary.cardinality:.2f} labels in an average "
        f"row, in {counted(summary.distinct_sets, 'combination')}."
    )
    chosen = run.history.saved_model(rules, editor.generation).settings
    settings = {p.title: chosen[name] for name, p in PARAMETERS.items()} | {
        "Seed": run.record.seed,
        "Changes in mid-run": run_charts.changes_text(run.record) or "none",
    }
    figures = tried.rule_table.filter(regex=f"^{part}_|warning")
    charts = (
        go.Figure(run_charts.progress(run.record, 480)).update_layout(template="none"),
        run_charts.score_by_size(editor.size_table, editor.place, editor.objective).update_layout(
            template="plotly_white"
        ),
    )
    sections = {
        "Rules": rule_html.whole(rules, range(len(rules))),
        "Scores": _table(score_views.described(tried.score_table(editor.learned))),
        f"Each label, on {rows}": _table(tried.label_table(part)),
        f"Each rule, on {rows}": rule_html.note("Low and high are the precision's 95% interval.")
        + _table(figures.rename(columns=lambda name: name.removeprefix(f"{part}_"))),
        "The run": charts[0].to_html(full_html=False, include_plotlyjs=True),
        "Score against size": charts[1].to_html(full_html=False, include_plotlyjs=False),
        "Data": "".join(f"<p>{escape(sentence)}</p>" for sentence in (facts, *data.notices)),
        "Settings": _table(pd.DataFrame({"value": {k: str(v) for k, v in settings.items()}})),
        "To repeat it": f"<pre>{escape(recipe.write(run, editor))}</pre>",
    }
    body = "".join(f"<h2>{heading}</h2>{content}" for heading, content in sections.items())
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
        f"<style>{_CSS}{rule_html.CSS}</style><h1>{title}</h1><p>{lead}</p>{body}</html>"
    )


def _table(table: pd.DataFrame) -> str:
    return table.to_html(border=0, float_format="{:.3f}".format, na_rep="", index_names=False)
