"""The Lessons page's lessons: a file for each, and what they share."""
