"""A rule set as a Python module with no dependencies. Users' text appears only in literals."""
