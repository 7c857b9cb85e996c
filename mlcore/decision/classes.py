"""Giving each row exactly one class, for accuracy or for macro F1."""

import numpy as np

from mlcore.support.arrays import Flags, Floats, Ints

# A row counts as its class's size to minus one of these powers. Under the first all rows count
# alike, and under the last all classes do.
_MACRO_F1_POWERS = (0.0, 0.5, 1.0)


def class_weights(class_sizes: Ints, objective: str) -> list[Floats]:
    """Return the weightings of the classes that are worth trying. Each has shape (n_classes,).

    For macro F1, rare classes may count for more. Under each, the rows' mean weight is 1.
    """
    powers = _MACRO_F1_POWERS if objective == "macro_f1" else (0.0,)
    weightings = [class_sizes.clip(1) ** -power for power in powers]
    return [weights * class_sizes.sum() / (weights @ class_sizes) for weights in weightings]


def class_score(true: Ints, predicted: Ints, n_classes: int, objective: str) -> float:
    """Score rows' classes by macro F1 if that is the objective, and else by accuracy.

    Both arrays hold the numbers of classes, and have shape (n_rows,).
    """
    is_right = true == predicted
    if objective != "macro_f1":
        return float(is_right.mean())
    n_hits = np.bincount(true[is_right], minlength=n_classes)
    n_true = np.bincount(true, minlength=n_classes)
    n_predicted = np.bincount(predicted, minlength=n_classes)
    return float(np.mean(2 * n_hits / (n_true + n_predicted).clip(1)))


def best_class_offsets(odds: Floats, truth: Flags, objective: str) -> Floats:
    """Return what to add to each class's log odds, before a row gets the likeliest class.

    `odds` and `truth` have shape (n_classes, n_rows), and the result (n_classes,).
    """
    true_classes = truth.argmax(axis=0)

    def score(weights: Floats) -> float:
        predicted = (odds * weights[:, np.newaxis]).argmax(axis=0)
        return class_score(true_classes, predicted, len(odds), objective)

    class_sizes = truth.sum(axis=1, dtype=int)
    return np.log(max(class_weights(class_sizes, objective), key=score))
