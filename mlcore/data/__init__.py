"""Files to data sets; their statistics and splits; comparisons as row bitsets."""
