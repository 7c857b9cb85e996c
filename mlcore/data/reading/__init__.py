"""The three stages of reading put together, for rows to learn from and for rows to predict."""
