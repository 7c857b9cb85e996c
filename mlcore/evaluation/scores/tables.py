"""Laying out a comparison's scores for people: a row for each learner."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from mlcore.evaluation.scores.unfinished import UNFINISHED, is_unfinished, unfinished_notice
from mlcore.evaluation.significance import Ranking
from mlcore.metrics import METRICS
from mlcore.trials.measures import MEASURES, SPREAD, TOO_SLOW, Measure

_LATEX_ESCAPES = str.maketrans(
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
        n_scores = self.texts.shape[1]
        header = _latex_row(["Learner", *map(_escaped, self.texts.columns)])
        lines = [rf"\begin{{tabular}}{{l{'r' * n_scores}}}", r"\hline", header, r"\hline"]
        for (name, *texts), are_best in zip(self.texts.itertuples(), self.best.values, strict=True):
            cells = map(_latex_score, texts, are_best)
            lines.append(_latex_row([_escaped(name), *cells]))
        lines.append(r"\hline")
        if self.notice:  # In a row, since a comment would not reach the paper's readers.
            notice = rf"\multicolumn{{{1 + n_scores}}}{{l}}{{{_escaped(self.notice)}}}"
            lines.append(_latex_row([notice]))
        lines.append(r"\end{tabular}")
        return "\n".join(lines) + "\n"


class _GridColumn(NamedTuple):
    """Both series have a value for each learner."""

    texts: pd.Series
    is_best: pd.Series


def by_dataset(table: pd.DataFrame, measure: str, is_loss: bool) -> ScoreGrid:
    """Give one measure a column for each data set. A cell that lacks folds says so."""
    columns = {}
    for name, rows in table.groupby("dataset", sort=False):
        column = _column(rows, measure, is_loss)
        for _, row in rows[is_unfinished(rows)].iterrows():
            learner = row["learner"]
            column.texts[learner] = f"{column.texts[learner]} ({row[UNFINISHED]})".lstrip()
        columns[str(name)] = column
    return _grid(columns, unfinished_notice(table))


def by_measure(
    rows: pd.DataFrame, measures: Sequence[str], titled: Mapping[str, Measure] = MEASURES
) -> ScoreGrid:
    """Give one data set's rows a column for each measure, and one for any that lack folds."""
    columns = {}
    for measure in measures:
        column = _column(rows, measure, MEASURES[measure].is_loss)
        if measure not in METRICS:  # Size and time have no best.
            column = _without_best(column.texts)
        columns[titled[measure].title] = column
    if notice := unfinished_notice(rows):
        columns["Unfinished"] = _without_best(rows.set_index("learner")[UNFINISHED])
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
    """Write a row's mean and spread of one measure, or why it has none."""
    mean = row[measure]
    if pd.isna(mean):
        error = row.get("error", "")
        if error.startswith(TOO_SLOW):
            return "out of time"
        return "failed" if error else ""
    digits = MEASURES[measure].digits if measure in MEASURES else 3  # Another tool's column.
    spread = row.get(measure + SPREAD)
    if pd.isna(spread):
        return f"{mean:,.{digits}f}"
    return f"{mean:,.{digits}f} ± {spread:,.{digits}f}"


def _column(rows: pd.DataFrame, measure: str, is_loss: bool) -> _GridColumn:
    rows = rows.set_index("learner")
    best = rows[measure].min() if is_loss else rows[measure].max()
    texts = rows.apply(score_text, axis=1, args=(measure,))
    return _GridColumn(texts=texts, is_best=rows[measure] == best)


def _without_best(texts: pd.Series) -> _GridColumn:
    return _GridColumn(texts=texts, is_best=pd.Series(False, texts.index))


def _grid(columns: dict[str, _GridColumn], notice: str) -> ScoreGrid:
    """A learner that some column lacks gets an empty cell there."""
    texts = {title: column.texts for title, column in columns.items()}
    is_best = {title: column.is_best for title, column in columns.items()}
    return ScoreGrid(
        texts=pd.concat(texts, axis=1, sort=False).fillna(""),
        best=pd.concat(is_best, axis=1, sort=False).eq(True),
        notice=notice,
    )


def _latex_row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _latex_score(text: str, is_best: bool) -> str:
    return rf"\textbf{{{_escaped(text)}}}" if is_best else _escaped(text)


def _escaped(text: object) -> str:
    return str(text).translate(_LATEX_ESCAPES)
