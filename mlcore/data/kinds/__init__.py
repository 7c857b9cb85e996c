"""Stage 3 of reading, for features: what kind each column is, and what its cells mean."""
