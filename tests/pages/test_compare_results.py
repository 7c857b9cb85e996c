"""What leaves an unfinished comparison says so, and the control learner stays chosen."""

import pytest

from mlcore import DataError, make_learner
from mlcore.cli import main
from mlcore.evaluation.comparison import Comparison
from mlcore.evaluation.scores import tables
from mlcore.evaluation.significance import Ranking
from mlcore.support.safe_csv import to_csv
from mlcore.trials.runner import run_trials
from pages.state import comparing
from pages.ui import chart_table
from pages.views.compare import result_charts
from tests.evaluation.learners import dataset

METRIC = "micro_f1"


@pytest.fixture(scope="module")
def table_after():
    """Gives the table after some of 8 fits. The first 4 are those on the data set "a"."""
    learners = {name: make_learner(name) for name in ("br-tree", "constant")}
    comparison = Comparison({"a": dataset(), "b": dataset()}, learners, 2, time_limit=None)
    outcomes = dict(run_trials(comparison.trials))
    return lambda n_fits: comparison.table({place: outcomes[place] for place in range(n_fits)})


@pytest.mark.parametrize(("n_fits", "is_unfinished"), [(5, True), (7, True), (8, False)])
def test_all_that_leaves_says_whether_it_is_unfinished(
    table_after, n_fits, is_unfinished, tmp_path, capsys
):
    table = table_after(n_fits)
    of_b = table[table["dataset"] == "b"]
    files = [
        to_csv(table),
        tables.by_dataset(table, METRIC, is_loss=False).latex(),
        tables.by_measure(of_b, [METRIC]).latex(),
    ]
    for chart in (
        result_charts.score_by_set(table, METRIC, "F1"),
        result_charts.score_by_size(of_b, METRIC, "F1"),
        result_charts.critical_difference(Ranking(table, METRIC, is_loss=False), "F1"),
    ):
        files += [chart["layout"]["meta"]["caption"], chart_table.to_csv(chart)]
    (path := tmp_path / "scores.csv").write_text(files[0])
    for flag in ("--latex", "--json"):
        assert main(["rank", str(path), "--metric", METRIC, flag]) == 0
        files.append(capsys.readouterr().out)
    assert ["unfinished" in text for text in files] == [is_unfinished] * len(files)


def test_the_latex_shows_which_scores_lack_folds_and_ranks_leave_those_out(table_after):
    *_, tree, constant, _, notice, _ = (
        tables.by_dataset(table_after(5), METRIC, is_loss=False).latex().splitlines()
    )
    assert "(1 of 2 folds done)" in tree
    assert constant.endswith(r"& (0 of 2 folds done) \\")
    assert notice == (
        r"\multicolumn{3}{l}{This comparison is unfinished: 2 of 4 scores lack folds.} \\"
    )
    assert list(Ranking(table_after(7), METRIC, is_loss=False).scores.index) == ["a"]
    with pytest.raises(DataError, match="every learner has ended"):
        Ranking(table_after(3), METRIC, is_loss=False)


def test_the_control_outlasts_another_metric_a_second_tab_and_a_restart(server):
    first, second, learners = server.tab(), server.tab(), ["gc-k", "br-tree"]
    assert comparing.viewed(second, "control", learners) == "gc-k"
    comparing.view(first, "control", "br-tree")
    comparing.view(second, "metric", "hamming")
    later = server.reload(first)
    assert comparing.viewed(later, "control", learners) == "br-tree"
    assert comparing.viewed(later, "control", ["ml-knn", "clr"]) == "ml-knn"
