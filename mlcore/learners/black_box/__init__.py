"""A strong learner whose model nobody can read, to show what readable rules cost."""
