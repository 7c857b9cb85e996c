"""How well a model predicts: overall, in each segment of the rows, and beside a black box."""
