"""The learner's second stage: from a feature space to an archive of good rules. See `evolution`."""
