"""Fitting learners many times: on threads, in other processes or on a cluster."""
