"""The lessons' titles, so that a page can link to a lesson without loading it."""

TITLES = {
    "labels": "Many labels at once",
    "genes": "From genome to rule",
    "breeding": "The operators",
    "regions": "Rules as regions",
    "tokens": "Token competition",
    "combinations": "GC-1 and GC-k",
    "additions": "From the paper to a usable learner",
    "race": "Greedy search against evolution",
    "losses": "The best answer depends on the loss",
    "chance": "Could it be chance?",
}


def link(key: str) -> str:
    """Return a paragraph to end a help text with."""
    return f"\n\nLesson: [{TITLES[key]}](learn?lesson={key})"
