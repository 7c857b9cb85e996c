"""Changing a model's rules, its size and its decision, apart from where the model is kept."""
