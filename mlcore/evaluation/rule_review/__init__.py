"""What to know about single rules before trusting them: dates, stability, and changes."""
