"""The search for suspect labels as a job, and the table that a person reviews."""

import numpy as np
import pandas as pd

from mlcore.data.origin import Files, Origin
from mlcore.evaluation.suspects.review_table import review_table
from mlcore.runs.jobs import label_check
from mlcore.runs.jobs.queue import Queue
from mlcore.runs.subject import Subject

TABLE = pd.DataFrame(np.random.default_rng(0).integers(0, 10, (200, 2)), columns=["rule", "size"])
TABLE.insert(0, "order_id", [f"A-{7 * n}" for n in range(200)])
TABLE["late"] = (TABLE["rule"] > 6).astype(int)
TABLE.loc[4, ["rule", "late"]] = 9, 0
FILES = Files({"orders.csv": TABLE.to_csv(index=False).encode()})


def test_one_job_for_each_owner_and_reading_and_no_ids_for_a_guest():
    queue, subject = Queue(slots=1), Subject.of(Origin(FILES, {"labels": ["late"]}))
    check = label_check.begin(subject, queue, "ann")
    assert label_check.begin(subject, queue, "ann") is check
    assert check.wait(300)
    assert check.state == "finished"

    assert label_check.found(Subject.of(subject.origin).holding_out(0.5, None), "ann") is check
    assert label_check.found(subject, "bob") is None
    read_otherwise = Subject.of(Origin(FILES, {"labels": ["late"], "drop": ["size"]}))
    assert label_check.found(read_otherwise, "ann") is None

    (line,) = review_table(subject.data, check.suspects).to_dict("records")
    assert (line["row"], line["order_id"], line["cells"]) == (5, "A-28", "rule = 9")
    assert (line["label"], line["suspect"], line["present labels"]) == ("late", "missing", "")
    assert "A-28" not in review_table(subject.for_others.data, check.suspects).to_csv()
