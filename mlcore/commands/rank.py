"""`rulescope rank`: whether learners differ over several data sets."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

import pandas as pd

from mlcore.commands import console, reading
from mlcore.evaluation.scores import tables
from mlcore.evaluation.scores.conclusions import conclusions
from mlcore.evaluation.scores.reading import read_scores
from mlcore.evaluation.significance import Ranking
from mlcore.metrics.uncertainty import ALPHA
from mlcore.support.errors import DataError
from mlcore.support.messages import named, quoted
from mlcore.trials import measures

# An error lists the learners to choose from, unless a wrong file has hundreds.
MOST_NAMED = 99


def run(arguments: Namespace) -> None:
    metric = arguments.metric
    table, notices = read_scores(Path(arguments.file), metric, reading.file_options(arguments))
    is_loss = _is_loss(arguments)
    known = list(table["learner"].unique())
    if arguments.learners:
        chosen = [_find_learner(name, known) for name in reading.names(arguments.learners, known)]
        table = table[table["learner"].isin(chosen)]
    if arguments.latex:
        console.note(notices)
        console.write(tables.by_dataset(table, metric, is_loss).latex())
        return
    control = _find_learner(arguments.control, known) if arguments.control else None
    ranking = Ranking(table, metric, is_loss=is_loss, control=control)
    notices += ranking.notices
    console.note(notices)
    if arguments.json:
        console.write(json.dumps(_facts(ranking) | {"notices": notices}, indent=2) + "\n")
    else:
        console.write(report(ranking))


def _is_loss(arguments: Namespace) -> bool:
    if arguments.better:
        return bool(arguments.better == "lower")
    is_loss = measures.is_loss(arguments.metric)
    if is_loss is None:
        raise DataError(
            f"rulescope does not know which way {quoted(arguments.metric)} is better. Add "
            "--better higher or --better lower."
        )
    return is_loss


def report(ranking: Ranking) -> str:
    """Return the mean ranks and what the tests conclude, as text for a terminal."""
    table = pd.DataFrame({"mean rank": ranking.mean_ranks.map("{:.2f}".format)})
    table = table.join(tables.against_control(ranking)).fillna("")
    way = "lower" if ranking.is_loss else "higher"
    parts = [
        f"Ranked by {ranking.metric} ({way} is better). Wins are those of {ranking.control}.",
        console.aligned(table),
        *(console.wrapped(f"{title}. {text}") for title, text in conclusions(ranking).items()),
    ]
    return "\n\n".join(parts) + "\n"


def _find_learner(name: str, known: list[str]) -> str:
    """Return a name as the table spells it. Case does not matter, unless it tells two apart."""
    if name in known:
        return name
    alike = [each for each in known if each.lower() == name.lower()]
    if len(alike) != 1:
        listed = named(known, MOST_NAMED)
        raise DataError(f"The table has no learner {quoted(name)}. It has {listed}.")
    return alike[0]


def _facts(ranking: Ranking) -> dict[str, Any]:
    return {
        "metric": ranking.metric,
        "lower_is_better": ranking.is_loss,
        "datasets": list(ranking.scores.index),
        "mean_ranks": ranking.mean_ranks.to_dict(),
        "alpha": ALPHA,
        "friedman": None if ranking.friedman is None else ranking.friedman._asdict(),
        "control": ranking.control,
        "critical_difference": ranking.critical_difference,
        "significant_gaps": ranking.gaps.to_dict(),
        "wilcoxon": ranking.pairs.to_dict("index"),
        "conclusions": conclusions(ranking),
    }
