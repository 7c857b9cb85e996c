"""The learner's first stage: from a table to the conditions that rules may use. See `space`."""
