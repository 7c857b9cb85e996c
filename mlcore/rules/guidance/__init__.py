"""What a person tells the learner, and the text in which it is written."""
