import pytest

from mlcore import DataError, load_dataset
from mlcore.data.samples import list_samples, load_sample
from mlcore.metrics import label_scores
from mlcore.support.dashboard_root import DASHBOARD_ROOT
from sample_data import make_samples

SAMPLES = list_samples()
SYNTHETIC = [key for key, sample in SAMPLES.items() if sample.true_rules]


@pytest.mark.parametrize("key", sorted(SAMPLES.keys() - {"banking"}))
def test_a_sample_loads_with_its_labels_last(key):
    sample, data = SAMPLES[key], load_sample(key)
    header = sample.path.read_text("utf-8").splitlines()[0].split(",")
    assert data.name == sample.title
    assert list(data.Y) == sample.labels
    assert [*data.X, *data.Y] == [name for name in header if name != "animal"]
    assert data.labelled.all()
    assert not any("copies" in notice for notice in data.notices)


@pytest.mark.parametrize("key", sorted(SAMPLES.keys() - {"zoo"}))
def test_a_samples_labels_are_guessed_from_its_file_alone(key):
    assert list(load_dataset(SAMPLES[key].path).Y) == list(load_sample(key).Y)


def test_banking_is_one_text_with_listed_labels():
    data = load_sample("banking")
    assert (data.reading.kinds, data.Y.shape) == ({"text": "text"}, (2071, 48))
    assert data.X["text"][0] == "How long does it usually take to get a new pin?"


def test_yes_and_no_stay_words():
    assert set(load_sample("zoo").X["hair"]) == {"yes", "no"}


@pytest.mark.parametrize("key", SYNTHETIC)
def test_the_script_makes_the_committed_file(key):
    made = make_samples.csv_text(make_samples.synthetic(key))
    assert made.splitlines() == SAMPLES[key].path.read_text("utf-8").splitlines()


@pytest.mark.parametrize("key", SYNTHETIC)
def test_the_true_rules_explain_all_but_the_noise(key):
    data = load_sample(key)
    scores = label_scores(data.Y, make_samples.true_labels(key, data.X), SAMPLES[key].labels)
    assert scores["f1"].between(0.93, 0.97).all()


@pytest.mark.parametrize("key", SYNTHETIC)
def test_the_readme_lists_the_true_rules(key):
    readme = (DASHBOARD_ROOT / "sample_data" / "README.md").read_text("utf-8")
    assert "\n".join(["```text", *SAMPLES[key].true_rules, "```"]) in readme


def test_an_unknown_key_is_refused():
    with pytest.raises(DataError, match="Choose from rooms, machines"):
        load_sample("iris")
