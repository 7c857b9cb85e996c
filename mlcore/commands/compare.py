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
    titles = reading.names(arguments.learners, known=())
    inputs = [*arguments.file, *filter(_is_model_file, titles)]
    output = console.writable(arguments.output, *inputs)
    progress_name = arguments.progress or f"{output}.progress"
    progress_file = console.writable(progress_name, *inputs, arguments.output)
    _check_flags(arguments)
    seeds = _seeds(arguments)
    learners = _learners(titles, pairs("--set", arguments.set, "objective=hamming"))
    datasets, by = _datasets(arguments)
    _check_metric_suits(arguments.metric, datasets)

    comparison = Comparison(datasets, learners, arguments.folds, seeds, arguments.time_limit, by=by)
    checkpoint = Checkpoint(progress_file, comparison.trials)
    for name, data in datasets.items():
        console.note(reading.notices(data), f"Note on {name}")
    console.note(comparison.about_folds())
    console.note(whole_row_notices(datasets, learners), "Warning")
    _run_trials(comparison, checkpoint, arguments)

    table = comparison.table(checkpoint.outcomes)
    # Only now that the progress file exists can the disk tell whether the output is that file.
    console.writable(arguments.output, str(progress_file))
    console.write(to_csv(table), output)
    if not arguments.progress:
        progress_file.unlink(missing_ok=True)
    console.note(failures(table), "Failed")
    summary = _summary(table, arguments.metric, MEASURES | suited_measures(datasets.values()))
    console.write(f"{summary}\nEvery score is in {arguments.output}.\n")


def _check_flags(arguments: Namespace) -> None:
    if arguments.metric not in MEASURES:
        known = named(MEASURES, len(MEASURES))
        raise DataError(f"There is no metric {quoted(arguments.metric)}. Use {known}.")
    if arguments.jobs == 0:
        raise DataError("--jobs must be a number of folds at a time, or -1 for all cores.")


def _seeds(arguments: Namespace) -> range:
    if arguments.seeds < 1:
        raise DataError(f"--seeds must be at least 1, not {arguments.seeds}.")
    seeds = range(arguments.seed, arguments.seed + arguments.seeds)
    for seed in (seeds[0], seeds[-1]):
        SEED.parse("The seed", str(seed))  # It refuses one that is out of range.
    return seeds


def _check_metric_suits(metric: str, datasets: dict[str, Dataset]) -> None:
    if metric not in METRICS:  # Size and time suit any data.
        return
    for name, data in datasets.items():
        if metric not in scored_metrics(data):
            suited = suited_measures(datasets.values())
            raise DataError(f"{metric} does not suit {name}. Use {named(suited, len(suited))}.")


def _is_model_file(title: str) -> bool:
    return title.lower().endswith(".json")


def _learners(titles: list[str], settings: dict[str, str]) -> dict[str, Any]:
    """Return a learner for each title.

    A named learner takes those of the `settings` that it has. A model file stands for a learner
    with the settings that it was made with.
    """
    learners = {}
    known_settings: set[str] = set()
    for title in titles:
        if _is_model_file(title):
            learners[title] = clone(load_model(title))
        else:
            learners[title] = learner_of(title, settings)
            known_settings.update(learners[title].get_params())
    if unknown := settings.keys() - known_settings:
        raise DataError(f"None of the named learners has a parameter {named(sorted(unknown))}.")
    return learners


def _datasets(arguments: Namespace) -> tuple[dict[str, Dataset], dict[str, pd.Series | None]]:
    """Return the data sets, and the column that each one's folds follow.

    Each is named after its file, or by its path if several share a name.
    """
    by_path: dict[str, tuple[Dataset, pd.Series | None]] = {}
    for path in arguments.file:
        if not any(console.is_same_file(path, earlier) for earlier in by_path):
            by_path[path] = reading.dataset_and_by(arguments, path)
    names = [data.name for data, _ in by_path.values()]
    datasets, columns = {}, {}
    for path, (data, column) in by_path.items():
        name = data.name if names.count(data.name) == 1 else path
        datasets[name] = data
        columns[name] = column
    return datasets, columns


def _run_trials(comparison: Comparison, checkpoint: Checkpoint, arguments: Namespace) -> None:
    def count() -> str:
        return f"{len(checkpoint.outcomes):,} of {counted(len(comparison.trials), 'fit')} done"

    if checkpoint.outcomes:
        console.note([f"Resuming, with {count()}."])
    try:
        console.show_progress(f"{count()}. The first run compiles the engine, which takes a while.")
        for place in checkpoint.run(arguments.jobs, arguments.scheduler):
            console.show_progress(f"{count()}: {comparison.trials[place].data.name}")
    except KeyboardInterrupt:
        console.note([f"Stopped, with {count()}. The same command does the rest."])
        raise
    finally:
        console.show_progress("")


def _summary(table: pd.DataFrame, metric: str, measures: dict[str, Measure]) -> str:
    """Name the leader on one data set, or rank the learners on several."""
    if table["dataset"].nunique() == 1:
        grid = tables.by_measure(table, [metric, "size", "seconds"], measures)
        conclusion = leader(table, metric, measures)
        return f"{console.aligned(grid.texts)}\n\n{console.wrapped(conclusion)}\n"
    measure = measures[metric]
    grid = tables.by_dataset(table, metric, measure.is_loss)
    text = f"{measure.title} on held-out folds\n\n{console.aligned(grid.texts)}\n\n"
    try:
        ranking = Ranking(table, metric, is_loss=measure.is_loss)
    except DataError:  # There is one learner, or the failures have been listed.
        return text
    console.note(ranking.notices)
    return text + rank.report(ranking)
