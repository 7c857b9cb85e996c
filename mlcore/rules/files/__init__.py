"""The model file, and the other forms in which rule sets are stored."""
