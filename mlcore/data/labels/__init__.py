"""Stage 3 of reading, for labels: which are on, off and unknown in each row."""
