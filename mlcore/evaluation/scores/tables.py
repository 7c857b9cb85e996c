"""Laying out a comparison's scores for people: a row for each learner."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from mlcore.evaluation.scores.unfinished import UNFINISHED, is_unfinished, unfinished_notice
from mlcore.evaluation.significance import Ranking
from mlcore.metrics import METRICS
from mlcore.trials.measures import MEASURES, SPREAD, TOO_SLOW, Measure

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "±": r"$\pm$", "α": r"$\alpha$", "\n": " ", "\r": " "}
)


class ScoreGrid(NamedTuple):
    """Cells as text, such as `0.712 ± 0.013`, and marks on the best of each column."""

    texts: pd.DataFrame
    best: pd.DataFrame
    notice: str = ""
    """What a reader must be told with the table: that it is unfinished."""

    def latex(self) -> str:
        """Return a `tabular` that needs no package."""
        rows = [["Learner", *map(_escaped, self.texts.columns)]]
        for (name, *texts), marks in zip(self.texts.itertuples(), self.best.values, strict=True):
            cells = zip(map(_escaped, texts), marks, strict=True)
            rows.append([_escaped(name), *(rf"\textbf{{{t}}}" if best else t for t, best in cells)])
        header, *body = (" & ".join(row) + r" \\" for row in rows)
        begin = rf"\begin{{tabular}}{{l{'r' * self.texts.shape[1]}}}"
        lines = [begin, r"\hline", header, r"\hline", *body, r"\hline"]
        if self.notice:  # In a row, since a comment would not reach the paper's readers.
            lines.append(rf"\multicolumn{{{len(rows[0])}}}{{l}}{{{_escaped(self.notice)}}} \\")
        return "\n".join([*lines, "\\end{tabular}\n"])


def by_dataset(table: pd.DataFrame, measure: str, is_loss: bool) -> ScoreGrid:
    """Give one measure a column for each data set. A cell that lacks folds says so."""
    columns = {}
    for name, rows in table.groupby("dataset", sort=False):
        texts, best = _column(rows, measure, is_loss)
        for _, row in rows[is_unfinished(rows)].iterrows():
            texts[row["learner"]] = f"{texts[row['learner']]} ({row[UNFINISHED]})".lstrip()
        columns[str(name)] = texts, best
    return _grid(columns, unfinished_notice(table))


def by_measure(
    rows: pd.DataFrame, measures: Sequence[str], titled: Mapping[str, Measure] = MEASURES
) -> ScoreGrid:
    """Give one data set's rows a column for each measure, and one for any that lack folds."""
    columns = {}
    for measure in measures:
        texts, best = _column(rows, measure, MEASURES[measure].is_loss)
        # Size and time have no best.
        columns[titled[measure].title] = texts, best & (measure in METRICS)
    if notice := unfinished_notice(rows):
        progress = rows.set_index("learner")[UNFINISHED]
        columns["Unfinished"] = progress, pd.Series(False, progress.index)
    return _grid(columns, notice)


def against_control(ranking: Ranking) -> pd.DataFrame:
    """Give the control's record against each other learner, and Wilcoxon's p if there is one."""
    pairs = ranking.pairs
    columns = {
        "wins–ties–losses": pairs[["wins", "ties", "losses"]].astype(str).agg("–".join, axis=1)
    }
    if ranking.has_enough_sets:
        columns["Wilcoxon's p"] = pairs["p"].map(p_text)
        if len(pairs) > 1:
            columns["after Holm"] = pairs["p_holm"].map(p_text)
    return pd.DataFrame(columns)


def p_text(p: float) -> str:
    return f"{p:.3g}"


def score_text(row: pd.Series, measure: str) -> str:
    if pd.isna(mean := row[measure]):
        error = row.get("error", "")
        return "out of time" if error.startswith(TOO_SLOW) else "failed" if error else ""
    form = f",.{MEASURES[measure].digits if measure in MEASURES else 3}f"
    spread = row.get(measure + SPREAD)
    return f"{mean:{form}}" if pd.isna(spread) else f"{mean:{form}} ± {spread:{form}}"


def _column(rows: pd.DataFrame, measure: str, is_loss: bool) -> tuple[pd.Series, pd.Series]:
    rows = rows.set_index("learner")
    best = rows[measure].min() if is_loss else rows[measure].max()
    return rows.apply(score_text, axis=1, args=(measure,)), rows[measure] == best


def _grid(columns: dict[str, tuple[pd.Series, pd.Series]], notice: str) -> ScoreGrid:
    texts = pd.concat({title: texts for title, (texts, _) in columns.items()}, axis=1, sort=False)
    best = pd.concat({title: best for title, (_, best) in columns.items()}, axis=1, sort=False)
    return ScoreGrid(texts=texts.fillna(""), best=best.eq(True), notice=notice)


def _escaped(text: object) -> str:
    return str(text).translate(_LATEX)
