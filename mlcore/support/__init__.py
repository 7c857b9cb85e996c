"""What every layer uses, and which knows nothing of data sets or rules."""
