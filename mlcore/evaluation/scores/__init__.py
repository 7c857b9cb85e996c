"""Tables of learners' scores on data sets."""
