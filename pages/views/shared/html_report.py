"""A run as one HTML file that needs no network, and prints on A4."""

from collections.abc import Iterable
from html import escape

import pandas as pd
import plotly.graph_objects as go

from mlcore.data import statistics
from mlcore.data.dataset import Dataset
from mlcore.data.split_wording import about_copies
from mlcore.evaluation.rule_review import update_wording
from mlcore.evaluation.tuning.sweeps import VALIDATION_SHARE
from mlcore.learners.update.changes import changes_between
from mlcore.rules.display import rule_html
from mlcore.rules.guidance.statements import Guidance
from mlcore.rules.rule import ALIKE
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs import resampling, rival
from mlcore.runs.jobs.run import Run
from mlcore.runs.storage import recipe
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError
from mlcore.support.messages import counted, some
from pages.state import guiding, parameters
from pages.state.visit import Visit
from pages.views.shared import group_table, report_opening, run_charts, score_views, verdict_view
from pages.views.shared.report_rules import Account

# How long a download waits for the rival, and then for the resampled runs. These are enough for
# tens of thousands of rows, and for a few thousand.
RIVAL_SECONDS, RESAMPLING_SECONDS = 30, 10
CHART_WIDTH = 670
_NOT_RESAMPLED = (
    "How often each rule recurs on other samples is not known yet. The Report tab works it out."
)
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
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0.3em 1em; }
dt { font-weight: 600; }
dd { margin: 0; }
.groups { margin-top: 0.8em; }
.appendix { break-before: page; }
"""


def write(run: Run, editor: RuleEditor, visit: Visit, is_preview: bool = False) -> str:
    """A preview has no charts, and takes the rival and the resampled runs only if they are done."""
    tried, record, subject = editor.current, run.record, visit.gate.subject_of(run)
    settings = record.settings_at(editor.generation)
    guidance = guiding.learned_under(run, editor.generation)
    if (rivals_fit := rival.trying(run)) and not is_preview:
        rivals_fit.wait(RIVAL_SECONDS)
    resampled = []
    if not (rivals_fit and rivals_fit.is_active):  # They would go before it in the queue.
        resampled = _resampled(run, editor, visit.owner, 0 if is_preview else RESAMPLING_SECONDS)
    account = Account(tried, guidance, resampled)
    lines = enumerate((settings.guidance or "").split("\n"), 1)
    numbered = "\n".join(f"{number:>2}  {line}" for number, line in lines)
    main = {
        "Verdict": report_opening.verdict_section(
            subject, editor, guidance, rivals_fit, visit.miss_cost
        ),
        "For whom it fails": report_opening.groups_section(tried, subject, visit.breakdown_by),
        "Warnings": _list([*_cautions(run, editor, guidance), *account.warnings()]),
        **({"Guidance": f"<pre>{escape(numbered)}</pre>"} if settings.guidance else {}),
        "Rules": _paragraphs(_how_to_read(editor.rules, resampled)) + account.sections(),
    }
    chosen = parameters.ChosenSettings.of_run(record).updated(
        vars(settings) | {"generations": editor.generation}
    )
    appendix = {
        "Data": _paragraphs(_about_data(subject, editor)) + _list(_about_reading(tried.data), ""),
        "All scores": _table(
            score_views.described(tried.score_table(editor.learned), tried.target)
        ),
        **({} if is_preview else _charts(run, editor)),
        "Settings": _paragraphs(
            [
                parameters.values_text({n: own for n, own in chosen.items() if n != "guidance"}),
                run_charts.changes_text(record),
            ]
        ),
    }
    if subject.has_files:
        appendix["To repeat it"] = f"<pre>{escape(recipe.write(record, subject, editor))}</pre>"
    title = escape(f"Rules for {tried.data.name}")
    begun = _paragraphs(
        [f"{record.name}, begun on {record.created:%Y-%m-%d}.", _update(run, editor)]
    )
    signed = "<div>Name</div><div>Date</div><div>Signature</div>"
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
        '<meta name="viewport" content="width=device-width">'
        f"<style>{_CSS}{rule_html.CSS}{verdict_view.CSS}{group_table.CSS}</style>"
        f'<h1>{title}</h1>{begun}{_sections(main)}<div class="signed">{signed}</div>'
        f'<div class="appendix"><h1>Appendix</h1>{_sections(appendix)}</div></html>'
    )


def _resampled(run: Run, editor: RuleEditor, asker: str, seconds: float) -> list[RuleSet]:
    """Return the rules of the resampled runs, if they end within so many seconds."""
    try:
        batch = resampling.resampled(run, editor.generation, asker)
    except DataError:
        return []
    batch.watch()
    batch.wait(seconds)
    outcomes = () if batch.is_active else batch.outcomes.values()
    return [outcome.rules for outcome in outcomes if outcome.rules is not None]


def _update(run: Run, editor: RuleEditor) -> str:
    if (earlier := run.history.earlier) is None:
        return ""
    before = earlier.rules
    changes = changes_between(before, editor.learned.rules)
    return update_wording.summary(before, changes, earlier.is_new, editor.rules)


def _cautions(run: Run, editor: RuleEditor, guidance: Guidance) -> list[str]:
    reading = editor.current.data.reading
    used = {column.name for column in editor.rules.used_columns}
    cautions = [verdict_view.optimism(editor, guidance, run)]
    if off := [str(number) for number in sorted(editor.draft.version.off)]:
        cautions.append(f"Rules that were switched off, and are left out: {some(off, 30)}.")
    if leaks := [name for name in (reading.give_aways if reading else ()) if name in used]:
        cautions.append(f"The rules use columns that seem to give a label away: {some(leaks)}.")
    if reading and reading.repeated_id in editor.current.data.X:
        cautions.append(f"{reading.repeated_id} looks like an id with several rows each.")
    return list(filter(None, cautions))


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
        found if resampled else _NOT_RESAMPLED,
    ]


def _about_data(subject: Subject, editor: RuleEditor) -> list[str]:
    origin, data = subject.origin, subject.data
    files = some([*origin.files.data, *origin.files.test]) or data.name
    return [
        f"{files}: {counted(len(data.Y), 'row')}, {counted(data.X.shape[1], 'feature')} and "
        f"{counted(data.Y.shape[1], 'label')}, with "
        f"{statistics.summarise(data).cardinality:.2f} labels in an average row.",
        *about_copies(data, subject.split),
        f"The rules read {some([own.name for own in editor.rules.used_columns], 60) or 'nothing'}.",
    ]


def _about_reading(data: Dataset) -> list[str]:
    """Say how the file was read. Its notices would, but they quote cells of any column."""
    facts = []
    reasons = data.reading.left_out if data.reading else {}
    if left_out := [f"{name} ({why})" for name, why in reasons.items()]:
        facts.append(f"Columns that were left out: {some(left_out, 30)}.")
    if n_unknown := int((~data.labelled).sum()):
        facts.append(f"Some or all labels are unknown in {counted(n_unknown, 'row')}.")
    if data.notices:
        notices = counted(len(data.notices), "notice")
        facts.append(f"The Data page has {notices} on how the file was read.")
    return facts


def _charts(run: Run, editor: RuleEditor) -> dict[str, str]:
    progress = go.Figure(run_charts.progress(run.record, 480))
    table, target, recommended = editor.size_table, editor.learned.target, editor.sizes[1]
    sizes = go.Figure(
        run_charts.score_by_size(table, editor.place, editor.objective, target, recommended)
    )
    progress.update_layout(template="none", width=CHART_WIDTH)
    sizes.update_layout(template="none", width=CHART_WIDTH)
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
