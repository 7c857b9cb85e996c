"""A rule set as SQL. Users' text is always quoted, or a plain word in a comment."""
