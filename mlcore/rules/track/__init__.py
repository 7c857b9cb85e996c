"""A model's track record: what it did on the rows that it was tried on."""
