"""The learner's third stage: from an archive of rules to a model of each size. See `choose`."""
