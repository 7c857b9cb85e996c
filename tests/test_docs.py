import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from mlcore import GCClassifier, load_dataset
from mlcore.cli import main
from mlcore.data.splits import hold_out
from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.rule_review.rule_stability import changes
from mlcore.evolution.settings import PARAMETERS, PUBLISHED
from mlcore.rules.exports import export

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"


def parameter_table():
    rows = ["| parameter | default | as published | values | meaning |", "| --- " * 5 + "|"]
    for name, parameter in PARAMETERS.items():
        published = f"`{PUBLISHED[name]!r}`" if name in PUBLISHED else ""
        cells = (
            f"`{name}`",
            f"`{parameter.default!r}`",
            published,
            parameter.allowed,
            parameter.help,
        )
        rows.append(f"| {' | '.join(cells)} |")
    return "\n".join(rows)


def test_the_table_of_parameters_is_the_declared_one():
    page = (ROOT / "docs/learning.md").read_text("utf-8")
    assert parameter_table() in page, f"Put this in docs/learning.md:\n{parameter_table()}"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.fixture
def among_samples(monkeypatch, tmp_path):
    monkeypatch.chdir(shutil.copytree(ROOT / "sample_data", tmp_path / "samples"))


@pytest.mark.usefixtures("among_samples")
@pytest.mark.parametrize(
    "page", [p for p in PAGES if examples(p, "python") and p != TUTORIAL], ids=lambda p: p.name
)
def test_the_python_examples_run(page, capsys):
    for example in examples(page, "python"):
        exec(example, {})
        assert bool(capsys.readouterr().out) == ("print(" in example)


@pytest.mark.usefixtures("among_samples")
def test_the_tutorial_shows_what_its_reader_gets(capsys, monkeypatch):
    data = load_dataset("banking.csv")
    split = hold_out(data, share=0.25, seed=0)
    rows = data.X.iloc[split.train], data.Y.iloc[split.train]
    first, second = (
        Inspection(GCClassifier(guidance=guidance, random_state=0).fit(*rows).rules_, data, split)
        for guidance in (None, *examples(TUTORIAL, "text"))
    )
    page = " ".join(TUTORIAL.read_text("utf-8").split())
    before, after = (f"{tried.score('micro_f1', 'test'):.3f}" for tried in (first, second))
    came, went, _ = changes(first.rules, second.rules)
    shown = examples(ROOT / "README.md", "text")[0].splitlines()
    assert set(shown) <= set(str(first.rules).splitlines())
    facts = [
        f"held-out rows is {before}",
        f"There are {len(first.rules)} rules",
        f"from {before} to {after}",
        f"{len(came)} rules came and {len(went)} went",
    ]
    assert [fact for fact in facts if fact not in page] == []
    learned = {
        f"`{first.rules.rule_text(first.rules[place])}` | "
        f"right on {vote['test_hits']:.0f} of {vote['test_judged']:.0f}"
        for (place, _), vote in first.votes.items()
    }
    assert set() < set(re.findall(r"`IF [^`]*` \| right on \d+ of \d+", page)) <= learned

    Path("rules.py").write_text(export(second.rules, "python"), "utf-8")
    Path("rules.sql").write_text(export(second.rules, "sql", "messages", dialect="duckdb"), "utf-8")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "rules", raising=False)  # It may be tests/rules.
    try:
        for example in examples(TUTORIAL, "python"):
            exec(example, {})
            assert capsys.readouterr().out.splitlines() == re.findall(r"(?m)^# (.*)", example)
    finally:
        sys.modules.pop("rules", None)


@pytest.mark.usefixtures("among_samples")
def test_the_commands_run():
    """Those that need a server or a cluster are tested beside one."""
    lines = [line for page in PAGES for block in examples(page, "sh") for line in block.split("\n")]
    commands = [
        shlex.split(line, comments=True)[1:] for line in lines if re.match(r"rulescope \w", line)
    ]
    statuses = {" ".join(words): main(words) for words in commands if "--scheduler" not in words}
    assert {command.split()[0] for command in statuses} >= {"describe", "fit", "predict", "rank"}
    assert {command: status for command, status in statuses.items() if status} == {}


@pytest.mark.usefixtures("among_samples")
def test_the_pocket_scorecard_is_what_its_commands_print(capsys):
    page = ROOT / "docs/rules.md"
    (commands,) = examples(page, "sh")
    (shown,) = [example for example in examples(page, "text") if "hospital_stay" in example]
    for command in commands.splitlines():
        assert main(shlex.split(command)[1:]) == 0
    assert capsys.readouterr().out.endswith(shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
