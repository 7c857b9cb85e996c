"""Label Studio's and Prodigy's exports, with invented values."""

import json

from ..reading import read, said, values


def lines(records):
    return "\n".join(map(json.dumps, records))


def annotation(*choices, question="part", **more):
    result = {"from_name": question, "type": "choices", "value": {"choices": choices}}
    return {"id": 7, "result": [result] if choices else [], **more}


def tasks(*annotations):
    made = [
        {"id": n, "annotations": given, "data": {"size": n * n}, "total_annotations": len(given)}
        for n, given in enumerate(annotations)
    ]
    return read(json.dumps(made), name="t.json")


def test_a_task_has_the_labels_of_half_its_annotations_or_else_unknown_ones():
    data = tasks(
        [annotation("pump", "belt")],
        [annotation("pump"), annotation("pump"), annotation("belt")],
        [annotation()],
        [annotation("belt", was_cancelled=True)],
        [],
    )
    assert values(data.Y) == {"belt": [1, 0, 0, None, None], "pump": [1, 1, 0, None, None]}
    assert list(data.aside) == ["total_annotations"]
    assert "several annotations" in said(data)


def test_labels_name_their_question_if_there_are_several_and_spans_give_theirs():
    span = {"from_name": "who", "type": "labels", "value": {"text": "Acme", "labels": ["ORG"]}}
    data = tasks([annotation("Yes", question="late")], [{"result": [span]}])
    assert values(data.Y) == {"late: Yes": [1, 0], "who: ORG": [0, 1]}


def test_one_choice_and_several_are_one_column():
    cells = ["Yes, often", {"choices": ["Yes, often", "belt"]}, "belt"]
    data = read(
        lines({"size": n * n, "label": cell} for n, cell in enumerate(cells)), name="t.jsonl"
    )
    assert values(data.Y) == {"Yes, often": [1, 1, 0], "belt": [0, 1, 1]}


def test_prodigys_answer_is_the_label_whatever_it_was_asked_about():
    asked = [("PUMP", "accept"), ("BELT", "reject"), ("PUMP", "ignore")]
    records = ({"text": "x", "label": label, "answer": a, "_task_hash": 5} for label, a in asked)
    data = read(lines(records), name="t.jsonl")
    assert (values(data.Y), list(data.X)) == ({"answer": [1, 0, None]}, ["text", "label"])


def test_prodigys_chosen_options_count_only_in_accepted_tasks():
    chosen = [(["A", "B"], "accept"), ([], "accept"), (["A"], "ignore")]
    options = [{"id": "A", "text": "a"}, {"id": "B", "text": "b"}]
    records = ({"text": "x", "options": options, "accept": c, "answer": a} for c, a in chosen)
    data = read(lines(records), name="t.jsonl")
    assert (values(data.Y), list(data.X)) == ({"A": [1, 0, None], "B": [1, 0, None]}, ["text"])
