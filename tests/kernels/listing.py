"""Finds out which kernels the learners call, and with which types. `make kernel-list` runs it."""

import json
import os
import sys
import warnings
from unittest.mock import patch

from mlcore import GCClassifier, make_learner
from mlcore.data.samples import load_sample
from mlcore.kernels.cache import KernelCache
from mlcore.warmup.kernel_list import DEFAULT_RUN, LIST_FILE, ListedKernel, plain_type
from pages.state.first_visit import EXAMPLE

# Between them: numbers, laws, categories, gaps, texts, and flags.
SAMPLES = "machines", "tickets", "banking", "zoo"
N_ROWS = 400


def table(name):
    data = load_sample(name)
    return data.X[:N_ROWS], data.Y[:N_ROWS]


def first_rules(X, Y):
    return GCClassifier(random_state=0).start(X, Y).path().recommended


def first_rules_of_the_example():
    """A newcomer waits for just these. All rows are used, since some kernels need many."""
    data = load_sample(EXAMPLE.sample)
    first_rules(data.X, data.Y)


def first_rules_of_the_samples():
    for name in SAMPLES:
        first_rules(*table(name))


def fitting(learner="gc-k", samples=SAMPLES, **settings):
    def fit():
        for name in samples:
            make_learner(learner, random_state=0, **settings).fit(*table(name))

    return fit


def one_class_a_row():
    X, _ = table("machines")
    GCClassifier(random_state=0, generations=2).fit(X.drop(columns="quality"), X.quality)


STEPS = [
    (DEFAULT_RUN, first_rules_of_the_example),
    (DEFAULT_RUN, first_rules_of_the_samples),
    (DEFAULT_RUN, fitting(generations=2)),
    ("weighted voting", fitting(voting="weighted", generations=2)),
    (
        "guidance",
        fitting(samples=["machines"], guidance="PRECISION 0.9\nNEVER torque", generations=2),
    ),
    ("the published learner", fitting("gc-k-published", ["tickets"], generations=2)),
    ("rule lists", one_class_a_row),
    ("formulas", fitting("gep-mlc", ["tickets"], generations=2)),
]


def called_kernels():
    """Return the list, and whether it is exact. It is not if a kernel had to be compiled, since
    the kernels that it calls in turn are then listed too."""
    asked, was_cached, load = [], [], KernelCache.load_overload

    def noting(self, signature, context):
        asked.append((self._function, signature))
        was_cached.append((found := load(self, signature, context)) is not None)
        return found

    listed = []
    for purpose, step in STEPS:
        with patch.object(KernelCache, "load_overload", noting), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            step()
        by_module = {}
        # The last stage's kernels are the slowest to compile. Begun last, they would idle a core.
        for function, signature in reversed(asked):
            types = [plain_type(argument) for argument in signature]
            kernel = ListedKernel(purpose, function.__module__, function.__name__, types)
            by_module.setdefault(kernel.module, []).append(kernel)
        listed += [kernel for kernels in by_module.values() for kernel in kernels]
        asked.clear()
    return listed, all(was_cached)


if __name__ == "__main__":
    kernels, is_exact = called_kernels()
    if not is_exact and "--again" not in sys.argv:  # They are all cached now.
        os.execv(sys.executable, [*sys.orig_argv, "--again"])
    text = "".join(f"{json.dumps(kernel, separators=(',', ':'))}\n" for kernel in kernels)
    if "--print" in sys.argv:
        sys.stdout.write(text)
    else:
        LIST_FILE.write_text(text, encoding="utf-8")
