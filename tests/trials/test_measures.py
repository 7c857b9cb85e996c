import pandas as pd

from mlcore.data.dataset import Dataset
from mlcore.trials.measures import scored_metrics, suited_measures
from tests.rules.toy import DATA, X, Y

ONE_LABEL = Dataset("one", X, Y[["a"]])


def test_one_label_is_compared_by_plain_measures():
    titles = [measure.title for measure in suited_measures([ONE_LABEL]).values()]
    assert titles == ["F1", "Precision", "Recall", "Accuracy", "AUC", "PR AUC", "Size", "Seconds"]


def test_a_trial_on_one_label_keeps_every_objective_and_no_ranking_of_labels():
    kept = set(scored_metrics(ONE_LABEL))
    assert kept & {"hamming", "jaccard", "auc", "average_precision", "one_error"} == {
        "hamming",
        "jaccard",
        "auc",
    }


def test_several_data_sets_are_compared_by_what_all_of_them_have():
    offered = suited_measures([ONE_LABEL, DATA])
    assert offered["micro_f1"].title == "Micro F1"
    assert not {"auc", "average_precision"} & offered.keys()


def test_classes_keep_every_measure_since_a_learner_may_give_a_row_several():
    classes = Dataset("classes", X, pd.get_dummies(X.c, dtype=int))
    assert suited_measures([classes]) == suited_measures([DATA])
