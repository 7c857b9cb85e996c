import numpy as np
import pandas as pd
import pytest

from mlcore import DataError, GCClassifier, load_model
from mlcore.data.samples import load_sample
from mlcore.learners.registry import LEARNERS, make_learner

HEALTH = ["Poor", "Fair", "Good", "Vgood", "Excellent"]
FILLERS = "please the my a today now for it we you help about this that with".split()  # noqa: SIM905


def synthetic(n_rows=300, seed=0):
    random = np.random.default_rng(seed)
    topics = ["cancel", "cancelled", "cancelling", "refund", "Money", "can't", "hello", "hi"]
    said = random.choice(topics, n_rows)
    texts = [" ".join(random.permutation([own, *random.choice(FILLERS, 5)])) for own in said]
    tools = [list(random.choice(["C++", "Node.js", "Go", "R"], n % 3)) for n in range(n_rows)]
    health = pd.Categorical(random.choice(HEALTH, n_rows), HEALTH, ordered=True)
    X = pd.DataFrame({"text": texts, "tools": tools, "health": health, "n": random.random(n_rows)})
    X.loc[::15, "text"], X.loc[7::30, "text"], said[::15], said[7::30] = None, " ... ", "", ""
    Y = {
        "cancel": np.char.startswith(said, "cancel"),
        "refund": np.isin(said, ["refund", "Money"]),
        "unable": said == "can't",
        "silent": said == "",
        "web": ["Node.js" in own for own in tools],
        "ill": health <= "Fair",
        "well": health >= "Vgood",
    }
    return X, pd.DataFrame(Y).astype(int)


X, Y = synthetic()
NEW_X, NEW_Y = synthetic(seed=1)


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.usefixtures("quick_black_box")
def test_every_learner_learns_from_them(name):
    model = make_learner(name, random_state=0).fit(X, Y)
    assert list(model.feature_names_in_) == list(X)
    assert model.n_features_in_ == 4
    errors = (model.predict(NEW_X) != NEW_Y).to_numpy().mean()
    assert errors < (0.6 if name == "constant" else 0.8 * NEW_Y.to_numpy().mean())


@pytest.mark.parametrize(
    "model",
    [
        GCClassifier(voting="weighted"),
        GCClassifier(voting="first"),
        GCClassifier(genome="formulas"),
        GCClassifier(quantile_thresholds=False),
        GCClassifier.as_published(population_size=50, generations=3),
        make_learner("ender"),
    ],
)
def test_a_saved_model_has_the_users_columns_and_predicts_alike(model, tmp_path):
    model.set_params(random_state=0).fit(X, Y).save(tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    assert [column[:3] for column in loaded.rules_.columns] == [
        ("text", "text", ()),
        ("tools", "list", ("C++", "Go", "Node.js", "R")),
        ("health", "ordered", tuple(HEALTH)),
        ("n", "number", ()),
    ]
    assert (loaded.predict(NEW_X) == model.predict(NEW_X)).all()


def test_the_rules_are_those_that_a_person_would_write():
    model = GCClassifier(random_state=0).fit(X, Y)
    assert set(str(model.rules_).splitlines()) == {
        'IF text contains "cancel*" THEN cancel',
        "IF text contains any of {money, refund} THEN refund",
        'IF text contains "can\'t" THEN unable',
        "IF text is missing THEN silent",
        "IF tools has Node.js THEN web",
        "IF health ≤ Fair THEN ill",
        "IF health ≥ Vgood THEN well",
    }


def test_joining_alternatives_changes_no_prediction(monkeypatch):
    data = load_sample("banking")
    joined = GCClassifier(random_state=0, generations=5).fit(data.X, data.Y).rules_
    monkeypatch.setattr("mlcore.selection.writing.join_alternatives", lambda rules, _: rules)
    apart = GCClassifier(random_state=0, generations=5).fit(data.X, data.Y)
    assert len(joined) < len(apart.rules_)
    assert joined.n_conditions <= apart.rules_.n_conditions
    assert (joined.predict(data.X) == apart.predict(data.X)).all()


def test_a_continued_run_keeps_its_terms(monkeypatch):
    whole = GCClassifier(random_state=0, generations=4).fit(X, Y)
    model = GCClassifier(random_state=0, generations=2, warm_start=True).fit(X, Y)
    monkeypatch.setattr("mlcore.features.flags.choose_terms", lambda *_: ["hello"])
    assert str(model.set_params(generations=4).fit(X, Y).rules_) == str(whole.rules_)
    with pytest.raises(DataError, match="only on the same data"):
        model.fit(X.assign(text=X["text"][::-1].to_numpy()), Y)


def reviews(n_rows=200):
    random = np.random.default_rng(0)
    parts = (
        ["这家的饭", "昨晚的汤", "今天的面"],
        ["非常", "有点"],
        ["好吃", "难吃", "好咸"],
        "啊呢了",
    )
    texts = pd.Series(["".join(random.choice([*part]) for part in parts) for _ in range(n_rows)])
    return pd.DataFrame({"review": texts}), pd.DataFrame({"good": texts.str.contains("好吃")})


def test_a_word_is_learned_from_a_text_without_spaces():
    model = GCClassifier(random_state=0).fit(*reviews())
    assert str(model.rules_) == 'IF review contains "*好吃*" THEN good'


@pytest.mark.parametrize("banned", ["好吃", "*好吃*"])
def test_a_banned_word_does_not_come_back_inside_a_run_of_characters(banned):
    model = GCClassifier(random_state=0, guidance=f"NEVER review contains {banned}")
    assert "好" not in str(model.fit(*reviews()).rules_).replace("好咸", "")
