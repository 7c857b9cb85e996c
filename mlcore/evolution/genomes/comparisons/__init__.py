"""GEPCLASS's genome: comparisons under AND, OR and NOT."""
