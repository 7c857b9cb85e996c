"""Which edition of the learner this is. Stored runs and scores say which one made them."""

# Raise it with any change that makes a seed learn other rules.
EDITION = 3
