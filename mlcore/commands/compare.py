"""`rulescope compare`: cross-validate learners on the same folds of data files."""

from argparse import Namespace
from typing import Any

import pandas as pd
from sklearn.base import clone

from mlcore.commands import console, rank, reading
from mlcore.data.dataset import Dataset
from mlcore.evaluation.comparison import Comparison, failures, whole_row_notices
from mlcore.evaluation.scores import tables
from mlcore.evaluation.scores.conclusions import leader
from mlcore.evaluation.significance import Ranking
from mlcore.evolution.settings import SEED
from mlcore.learners.registry import load_model
from mlcore.learners.specs import learner_of
from mlcore.metrics import METRICS
from mlcore.support.errors import DataError
from mlcore.support.key_values import pairs
from mlcore.support.messages import counted, named, quoted
from mlcore.support.safe_csv import to_csv
from mlcore.trials.checkpoint import Checkpoint
from mlcore.trials.measures import MEASURES, Measure, scored_metrics, suited_measures


def run(arguments: Namespace) -> None:
    titles = reading.names(arguments.learners, ())
    inputs = *arguments.file, *filter(_is_model, titles)
    output = console.writable(arguments.output, *inputs)
    kept = console.writable(arguments.progress or f"{output}.progress", *inputs, arguments.output)
    if arguments.metric not in MEASURES:
        raise DataError(
            f"There is no metric {quoted(arguments.metric)}. Use {named(MEASURES, 99)}."
        )
    if arguments.jobs == 0:
        raise DataError("--jobs must be a number of folds at a time, or -1 for all cores.")
    if arguments.seeds < 1:
        raise DataError(f"--seeds must be at least 1, not {arguments.seeds}.")
    seeds = range(arguments.seed, arguments.seed + arguments.seeds)
    for seed in (seeds[0], seeds[-1]):
        SEED.parse("The seed", str(seed))
    learners = _learners(titles, pairs("--set", arguments.set, "objective=hamming"))
    datasets, by = _datasets(arguments)
    suited = suited_measures(datasets.values())
    for name, data in datasets.items():
        if arguments.metric in METRICS and arguments.metric not in scored_metrics(data):
            raise DataError(f"{arguments.metric} does not suit {name}. Use {named(suited, 99)}.")
    comparison = Comparison(datasets, learners, arguments.folds, seeds, arguments.time_limit, by=by)
    progress = Checkpoint(kept, comparison.trials)
    for name, data in datasets.items():
        console.note(reading.notices(data), f"Note on {name}")
    console.note(comparison.about_folds())
    console.note(whole_row_notices(datasets, learners), "Warning")
    _work(comparison, progress, arguments)
    table = comparison.table(progress.outcomes)
    # Only now that the progress file exists can the disk tell whether the output is that file.
    console.writable(arguments.output, str(kept))
    console.write(to_csv(table), output)
    if not arguments.progress:
        kept.unlink(missing_ok=True)
    console.note(failures(table), "Failed")
    summary = _summary(table, arguments.metric, MEASURES | suited)
    console.write(f"{summary}\nEvery score is in {arguments.output}.\n")


def _is_model(title: str) -> bool:
    return title.lower().endswith(".json")


def _learners(titles: list[str], common: dict[str, str]) -> dict[str, Any]:
    learners = {t: clone(load_model(t)) if _is_model(t) else learner_of(t, common) for t in titles}
    known = {key for t, each in learners.items() if not _is_model(t) for key in each.get_params()}
    if unknown := common.keys() - known:
        raise DataError(f"None of the named learners has a parameter {named(sorted(unknown))}.")
    return learners


def _datasets(arguments: Namespace) -> tuple[dict[str, Dataset], dict[str, pd.Series | None]]:
    """Return the data sets, and the column that each one's folds follow.

    Each is named after its file, or by its path if several share a name.
    """
    read: dict[str, tuple[Dataset, pd.Series | None]] = {}
    for file in arguments.file:
        if not any(console.is_same_file(file, earlier) for earlier in read):
            read[file] = reading.dataset_and_by(arguments, file)
    names = [data.name for data, _ in read.values()]
    datasets, columns = {}, {}
    for file, (data, by) in read.items():
        name = data.name if names.count(data.name) == 1 else file
        datasets[name], columns[name] = data, by
    return datasets, columns


def _work(comparison: Comparison, progress: Checkpoint, arguments: Namespace) -> None:
    def done() -> str:
        return f"{len(progress.outcomes):,} of {counted(len(comparison.trials), 'fit')} done"

    if progress.outcomes:
        console.note([f"Resuming, with {done()}."])
    try:
        console.show_progress(f"{done()}. The first run compiles the engine, which takes a while.")
        for place in progress.run(arguments.jobs, arguments.scheduler):
            console.show_progress(f"{done()}: {comparison.trials[place].data.name}")
    except KeyboardInterrupt:
        console.note([f"Stopped, with {done()}. The same command does the rest."])
        raise
    finally:
        console.show_progress("")


def _summary(table: pd.DataFrame, metric: str, titled: dict[str, Measure]) -> str:
    title, _, is_loss, _ = titled[metric]
    if table["dataset"].nunique() == 1:
        grid = tables.by_measure(table, [metric, "size", "seconds"], titled)
        return (
            f"{console.aligned(grid.texts)}\n\n{console.wrapped(leader(table, metric, titled))}\n"
        )
    grid = tables.by_dataset(table, metric, is_loss)
    text = f"{title} on held-out folds\n\n{console.aligned(grid.texts)}\n\n"
    try:
        ranking = Ranking(table, metric, is_loss=is_loss)
    except DataError:  # There is one learner, or the failures have been listed.
        return text
    console.note(ranking.notices)
    return text + rank.report(ranking)
