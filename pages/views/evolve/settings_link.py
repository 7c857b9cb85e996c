"""Handing the settings to someone else."""

from urllib.parse import urlencode

from pages.state import address, session
from pages.ui import copy_link

LONGEST_QUERY = 8000  # nginx and Apache refuse a request line of over 8 KB.


def show() -> None:
    visit = session.visit()
    query = address.query_for_others(visit)
    sample = visit.subject.origin.sample
    if len(urlencode(query)) > LONGEST_QUERY:
        del query["guidance"]
    if sample is None:
        note = "It holds these settings, and nothing of your data or your runs."
    elif visit.subject.origin.is_plain_sample:
        note = f"It holds the sample {sample.title} and these settings, and none of your runs."
    else:
        note = f"It holds the sample {sample.title}, without your corrections, and these settings."
    if visit.chosen["guidance"] and "guidance" not in query:
        note += " The guidance is left out: a link holds only short guidance about a sample."
    copy_link.show("Copy a link to these settings", f"evolve?{urlencode(query)}", note)
