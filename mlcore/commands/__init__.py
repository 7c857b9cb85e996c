"""A module for each command, whose `run` takes its arguments.

`cli.py` declares the arguments. `console`, `reading` and `learning` are what the commands share.
A command that does not learn must not import the learners, so that it starts without numba.
"""
