"""A module for each command, whose `run` takes its arguments.

Only `fit` and `compare` import the learners, so the others need neither numba nor scikit-learn.
"""
