"""A run as one HTML file that needs no network, and prints on A4."""

from collections.abc import Iterable
from html import escape

import pandas as pd
import plotly.graph_objects as go

from mlcore.data import statistics
from mlcore.data.dataset import Dataset
from mlcore.data.origin import column_of
from mlcore.evaluation.inspection import PART_NAMES
from mlcore.evaluation.rule_stability import ALIKE
from mlcore.evaluation.sweeps import VALIDATION_SHARE
from mlcore.metrics import METRICS
from mlcore.rules import rule_html
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs import resampling
from mlcore.runs.jobs.run import Run
from mlcore.runs.storage import recipe
from mlcore.runs.storage.gate import Gate
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError
from mlcore.support.messages import counted, some
from pages.state import parameters
from pages.ui import style
from pages.views.shared import run_charts, score_views
from pages.views.shared.report_rules import Account

WAIT_SECONDS = 45
CHART_WIDTH = 670
_CSS = """
@page { size: A4; margin: 16mm;
  @bottom-right { content: counter(page) " of " counter(pages); font: 9pt sans-serif; } }
html { background: white; color: black; print-color-adjust: exact; }
body { font: 10.5pt/1.4 system-ui, sans-serif; max-width: 178mm; margin: 0 auto; padding: 0 2mm;
  overflow-wrap: anywhere; }
h2 { margin: 1.4em 0 0.4em; }
h3, p, ul { margin: 0.5em 0; }
h3 { margin-top: 1.2em; }
h2, h3, h3 + p:has(+ table) { break-after: avoid; }
table { border-collapse: collapse; font-size: 9.5pt; width: 100%; }
tr, p, .signed, .plotly-graph-div { break-inside: avoid; }
th, td { padding: 0.15rem 0.4rem; border-bottom: 1px solid #8885; text-align: left;
  vertical-align: top; overflow-wrap: break-word; }
.rules :is(th, td):nth-child(2) { width: 100%; overflow-wrap: anywhere; }
@media (min-width: 520px) { .rules td:nth-child(n + 3) { white-space: nowrap; } }
.rules th { font-size: 8pt; font-weight: normal; vertical-align: bottom; }
pre { background: #8881; padding: 0.6rem; white-space: pre-wrap; font-size: 9pt; }
.signed { display: flex; gap: 2rem; margin: 4rem 0 2rem; }
.signed > * { flex: 1; border-top: 1px solid; font-size: 9pt; }
.appendix { break-before: page; }
"""


def write(run: Run, editor: RuleEditor, gate: Gate, with_charts: bool = True) -> str:
    tried, record, subject = editor.current, run.record, gate.subject_of(run)
    settings = record.settings_at(editor.generation)
    resampled = _resampled(run, editor, gate.visitor)
    account = Account(tried, subject.guidance(settings), resampled)
    title = escape(f"Rules for {tried.data.name}")
    lines = enumerate((settings.guidance or "").split("\n"), 1)
    guidance = "\n".join(f"{number:>2}  {line}" for number, line in lines)
    main = {
        "Warnings": _list([*_cautions(editor, resampled), *account.warnings()]),
        "Guidance": f"<pre>{escape(guidance)}</pre>" if settings.guidance else "<p>None.</p>",
        "Rules": _paragraphs(_how_to_read(editor.rules, resampled)) + account.sections(),
        "Data": _paragraphs(_about_data(subject, editor)) + _list(_about_reading(tried.data), ""),
    }
    chosen = parameters.Chosen.of(record).but(vars(settings) | {"generations": editor.generation})
    appendix = {
        "All scores": _table(score_views.described(tried.score_table(editor.learned))),
        **(_charts(run, editor) if with_charts else {}),
        "Settings": _paragraphs(
            [
                parameters.values_text({n: own for n, own in chosen.items() if n != "guidance"}),
                run_charts.changes_text(record),
            ]
        ),
    }
    if subject.has_files:
        appendix["To repeat it"] = f"<pre>{escape(recipe.write(record, subject, editor))}</pre>"
    signed = "<div>Name</div><div>Date</div><div>Signature</div>"
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
        '<meta name="viewport" content="width=device-width">'
        f"<style>{rule_html.CSS}{_CSS}</style><h1>{title}</h1>{_paragraphs([_lead(run, editor)])}"
        f'{_sections(main)}<div class="signed">{signed}</div>'
        f'<div class="appendix">{_sections(appendix)}</div></html>'
    )


def _resampled(run: Run, editor: RuleEditor, asker: str) -> list[RuleSet]:
    """Return the rules of those resampled runs that are done within a short wait."""
    try:
        batch = resampling.resampled(run, editor.generation, asker)
    except DataError:
        return []
    batch.watch()
    batch.wait(WAIT_SECONDS)
    return [own.rules for own in batch.outcomes.values() if own.rules is not None]


def _lead(run: Run, editor: RuleEditor) -> str:
    tried, part, metric = editor.current, editor.current.parts[0], editor.metric
    return (
        f"{run.record.name}, begun on {run.record.created:%Y-%m-%d}: "
        f"{style.size_text(len(tried.rules), tried.rules.n_conditions)}. "
        f"{METRICS[metric].title} is {tried.score(metric, part):.3f} on {PART_NAMES[part]} rows; "
        f"always predicting the commonest labels gives {tried.baseline_scores(part)[metric]:.3f}."
    )


def _cautions(editor: RuleEditor, resampled: list[RuleSet]) -> list[str]:
    reading, used = editor.current.data.reading, {own.name for own in editor.rules.used_columns}
    leaks = [name for name in (reading.give_aways if reading else ()) if name in used]
    off = [str(number) for number in sorted(editor.rules.skipped)]
    cautions = {
        "No rows were held out. All figures are from training rows, which flatter the rules.": (
            "test" not in editor.current.parts
        ),
        "The rules were edited by hand, so the scores may be optimistic.": editor.n_edits,
        f"Rules that were switched off, and are left out: {some(off, 30)}.": off,
        f"The rules use columns that seem to give a label away: {some(leaks)}.": leaks,
        f"Only {len(resampled)} of the {resampling.N_RESAMPLES} resampled runs were done. "
        "The Report tab waits for all, or says why it cannot.": (
            len(resampled) < resampling.N_RESAMPLES
        ),
    }
    return [sentence for sentence, applies in cautions.items() if applies]


def _how_to_read(rules: RuleSet, resampled: list[RuleSet]) -> list[str]:
    found = (
        f"The rules were learned again {counted(len(resampled), 'time')}, each time on a random "
        f"{1 - VALIDATION_SHARE:.0%} of the training rows. “Found again” says how many of those "
        "resampled runs found a rule or its like: one that differs only in its "
        f"thresholds, or shares at least {ALIKE:.0%} of the rows that meet either."
    )
    return [
        f"{rule_html.how_they_combine(rules)} A comparison with a missing value is never true. "
        "An interval says where the share probably lies among all such rows. "
        + rule_html.against(rules),
        found * bool(resampled),
    ]


def _about_data(subject: Subject, editor: RuleEditor) -> list[str]:
    origin, data, (train, test) = subject.origin, subject.data, subject.split
    summary, how = statistics.summarise(data), "at random"
    if data.given_test is not None:
        how = "as the test file has them"
    elif (by := column_of(data, origin.by)) is not None:
        how = (
            f"as the latest by {origin.by}"
            if by.dtype.kind == "M"
            else f"in whole groups by {origin.by}"
        )
    files = some([*origin.files.data, *origin.files.test]) or data.name
    return [
        f"{files}: {counted(len(data.Y), 'row')}, {counted(data.X.shape[1], 'feature')} and "
        f"{counted(data.Y.shape[1], 'label')}, with {summary.cardinality:.2f} labels in an average "
        f"row. {len(train):,} rows were trained on"
        + (f", and {len(test):,} were held out, chosen {how}." if len(test) else "."),
        style.weighted_by(data),
        f"The rules read {some([own.name for own in editor.rules.used_columns], 60) or 'nothing'}.",
    ]


def _about_reading(data: Dataset) -> list[str]:
    """Say how the file was read. Its notices would, but they quote cells of any column."""
    facts = []
    if reading := data.reading:
        if left_out := [f"{name} ({why})" for name, why in reading.left_out.items()]:
            facts.append(f"Columns that were left out: {some(left_out, 30)}.")
        if reading.repeated_id in data.X:
            facts.append(f"{reading.repeated_id} looks like an id with several rows each.")
    if n_unknown := int((~data.labelled).sum()):
        facts.append(f"Some or all labels are unknown in {counted(n_unknown, 'row')}.")
    if data.notices:
        notices = counted(len(data.notices), "notice")
        facts.append(f"The Data page has {notices} on how the file was read.")
    return facts


def _charts(run: Run, editor: RuleEditor) -> dict[str, str]:
    progress = go.Figure(run_charts.progress(run.record, 480))
    sizes = run_charts.score_by_size(editor.size_table, editor.place, editor.objective)
    progress.update_layout(template="none", width=CHART_WIDTH)
    sizes.update_layout(template="plotly_white", width=CHART_WIDTH)
    return {
        "Score against size": sizes.to_html(full_html=False, include_plotlyjs=True),
        "The run": progress.to_html(full_html=False, include_plotlyjs=False),
    }


def _sections(sections: dict[str, str]) -> str:
    return "".join(f"<h2>{heading}</h2>{content}" for heading, content in sections.items())


def _paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts if text)


def _list(texts: Iterable[str], otherwise: str = "<p>None.</p>") -> str:
    items = "".join(f"<li>{escape(text)}</li>" for text in texts)
    return f"<ul>{items}</ul>" if items else otherwise


def _table(table: pd.DataFrame) -> str:
    return table.to_html(border=0, float_format="{:.3f}".format, na_rep="", index_names=False)
