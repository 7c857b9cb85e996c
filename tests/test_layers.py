"""What may import what, and what stays importable."""

import ast
import os
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import pytest

from mlcore import make_learner
from tests.tables import mixed_table

ROOT = Path(__file__).parents[1]
ENGINE = ["support", "kernels", "data", "metrics", "decision", "rules", "chance"]
ENGINE += ["features", "evolution", "selection", "learners"]
ENGINE += ["trials", "warmup", "evaluation", "lessons", "runs", "notebook", "commands", "cli"]
LAYERS = [
    *(f"mlcore.{name}" for name in ENGINE),
    "mlcore",
    "pages.ui",
    "pages.state",
    "pages.views.shared",
    "pages.views",
    "pages",
    "app",
]
WITHOUT_NUMBA = [f"mlcore.{name}" for name in ("support", "data", "metrics", "decision", "rules")]
RELEASED = {
    "mlcore": "LEARNERS DataError GCClassifier load_dataset load_model make_learner",
    "mlcore.metrics": "METRICS alpha_evaluation evaluate precision_at score",
    "mlcore.data.loading": "load_rows",
    "mlcore.data.samples": "list_samples load_sample",
    "mlcore.data.splits": "hold_out",
    "mlcore.rules.ruleset": "Decision Rule RuleSet",
    "mlcore.rules.parsing": "parse_rules",
    "mlcore.rules.editing": "Draft",
    "mlcore.rules.explaining": "explain",
    "mlcore.rules.exports": "export",
    "mlcore.evaluation.inspection": "Inspection",
    "mlcore.evaluation.dependence": "label_dependence",
    "mlcore.evaluation.comparison": "Comparison",
    "mlcore.evaluation.significance": "Ranking",
}
NEEDED_BY_USERS = {
    "mlcore.cli": "main",
    "mlcore.data.columns": "Column",
    "mlcore.data.dataset": "Dataset Reading",
    "mlcore.data.splits": "Split",
    "mlcore.rules.expressions": "And Condition Formula Not Operation Or",
}
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in [ROOT / "app.py", *ROOT.glob("mlcore/**/*.py"), *ROOT.glob("pages/**/*.py")]
}
TREES = {module: ast.parse(path.read_bytes()) for module, path in FILES.items()}
# These only look private: those of named tuples, and os._exit.
NOT_PRIVATE = "_asdict", "_field_defaults", "_fields", "_make", "_replace", "_exit"


def names_in(tree):
    return {getattr(node, "id", None) or getattr(node, "attr", None) for node in ast.walk(tree)}


def imports_of(module):
    """Yield each module that one imports, within functions too."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import."
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                yield name if name in FILES else node.module


IMPORTS = {module: set(imports_of(module)) for module in FILES}
OWN_IMPORTS = [(module, other) for module in FILES for other in IMPORTS[module] & FILES.keys()]


def within(module, *packages):
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


def layer(module):
    return next(place for place, name in enumerate(LAYERS) if within(module, name))


def importers(*packages):
    return {module for module in FILES if any(within(own, *packages) for own in IMPORTS[module])}


def test_every_part_of_the_engine_has_its_place_in_the_order():
    assert {module.split(".")[1] for module in FILES if module.startswith("mlcore.")} == {*ENGINE}


def test_imports_run_one_way():
    assert [pair for pair in OWN_IMPORTS if layer(pair[0]) < layer(pair[1])] == []
    assert {m for m in importers("mlcore.commands", "mlcore.cli") if within(m, "pages")} == set()


def test_storage_builds_on_jobs_and_those_on_editing():
    def level(module):
        parts = ("editing", "jobs", "storage")
        return next(
            (n for n, part in enumerate(parts) if within(module, f"mlcore.runs.{part}")), -1
        )

    among_runs = [pair for pair in OWN_IMPORTS if within(pair[0], "mlcore.runs")]
    assert [pair for pair in among_runs if level(pair[0]) < level(pair[1])] == []


def test_only_the_store_and_an_import_know_of_older_formats():
    upgrades = "mlcore.runs.storage.upgrades"
    outside = {module for module in importers(upgrades) if not within(module, upgrades)}
    assert outside == {"mlcore.runs.storage.store", "mlcore.runs.storage.importing"}


def test_pages_reach_what_is_stored_only_through_the_gate():
    assert {m for m in importers("mlcore.runs.storage.store") if within(m, "pages")} == {
        "pages.state.server"
    }
    # These run without the page's script, so they are made where the gate is asked first.
    for call in ("st.download_button(", "st.fragment("):
        callers = {module for module, path in FILES.items() if call in path.read_text("utf-8")}
        assert callers == {"pages.state.session"}


def test_one_pages_views_import_no_other_pages():
    assert [
        (module, other)
        for module, other in OWN_IMPORTS
        if LAYERS[layer(module)] == LAYERS[layer(other)] == "pages.views"
        and module.split(".")[2] != other.split(".")[2]
    ] == []


def test_no_modules_import_each_other():
    order = list(TopologicalSorter(IMPORTS).static_order())  # It raises on a cycle.
    assert order.index("mlcore.support.errors") < order.index("app")


def test_only_the_entry_points_import_by_name():
    """Anywhere else, that could hide a cycle or an import upwards from the tests above."""
    by_name = {module for module in FILES if "import_module" in names_in(TREES[module])}
    by_name |= {module for module in FILES if "__import__" in names_in(TREES[module])}
    assert by_name == {"mlcore", "mlcore.cli", "mlcore.warmup.kernel_list", "pages.state.launch"}


def foreign_privates(tree):
    """Return the private names that a module imports, or uses on objects that it doesn't define."""
    defined, used, imported = set(NOT_PRIVATE), set(), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            defined.add(node.name)
        elif isinstance(node, ast.AnnAssign):
            defined.add(ast.unparse(node.target))
        elif isinstance(node, ast.ImportFrom):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.Attribute):
            if ast.unparse(node.value) not in ("self", "cls", "super()"):
                used.add(node.attr)
            elif isinstance(node.ctx, ast.Store):
                defined.add(node.attr)
    names = imported | (used - defined)
    return {name for name in names if name.startswith("_") and not name.endswith("__")}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("self._learner(settings)._start(X, Y)", {"_start"}),
        ("from mlcore.cli import _parser", {"_parser"}),
        ("class A:\n def _half(self): return other._half() + super()._size() + A.__name__", set()),
    ],
)
def test_a_private_name_of_another_module_is_noticed(source, expected):
    assert foreign_privates(ast.parse(source)) == expected


def test_no_module_uses_anothers_private_names():
    found = {module: foreign_privates(tree) for module, tree in TREES.items()}
    assert {module: names for module, names in found.items() if names} == {
        "mlcore.cli": {"_ActionsContainer"},  # argparse's, in an annotation.
        "mlcore.kernels.compiling": {"_cache"},  # This and the next are numba's.
        "mlcore.kernels.cache": {"_rebuild", "_reduce"},
        "pages.ui.gone_widgets": {"_state", "_new_widget_state"},  # Streamlit's.
    }


def test_genomes_are_reached_only_through_their_kind():
    genomes = "mlcore.evolution.genomes"
    for kind, others in [("comparisons", {"mlcore.lessons.genes"}), ("formulas", set())]:
        package = f"{genomes}.{kind}"
        outside = {module for module in importers(package) if not within(module, package)}
        assert outside == {f"{genomes}.kinds", *others}  # That lesson teaches the genome's symbols.


@pytest.mark.parametrize(
    ("names", "within_packages", "expected"),
    [
        ("survival", "mlcore.evolution mlcore.selection mlcore.learners", "parts"),
        ("quantile_thresholds", "mlcore.evolution mlcore.selection", "parts settings"),
        ("final_selection objective max_conditions", "mlcore.evolution", "parts reading settings"),
    ],
    ids=["survival", "exact thresholds", "the final selection"],
)
def test_the_search_asks_for_a_part_and_not_for_its_switch(names, within_packages, expected):
    readers = {
        module.rpartition(".")[2]
        for module, tree in TREES.items()
        if within(module, *within_packages.split())
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and node.attr in names.split()
    }
    assert readers == set(expected.split())


def test_the_layers_that_apply_a_model_import_no_numba():
    compiled = importers("numba", "llvmlite", "mlcore.kernels")
    assert "mlcore.learners.gc_trainer" in compiled
    assert {module for module in compiled if within(module, *WITHOUT_NUMBA)} == set()


def test_only_the_pages_and_their_launcher_import_streamlit():
    others = {module for module in importers("streamlit") if not within(module, "pages", "app")}
    assert others == {"mlcore.commands.serve"}


FIRST_PAGE = """
import sys
import streamlit
from streamlit.testing.v1 import AppTest
from pages.state import launch
streamlit.App = lambda main, **_: main()
launch._first_page_imported.set()
tab = AppTest.from_file(sys.argv[1]).run(timeout=300)
assert not tab.exception and "Learn rules from an example" in [b.label for b in tab.button]
print(*{"numba", "sklearn", "scipy.stats", "scipy.optimize"} & sys.modules.keys())
"""


def test_the_first_page_is_drawn_without_the_libraries_that_are_slow_to_import(tmp_path):
    environment = os.environ | {"RULESCOPE_HOME": str(tmp_path)}
    command = [sys.executable, "-c", FIRST_PAGE, ROOT / "app.py"]
    done = subprocess.run(
        command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False
    )
    assert done.stdout == "\n", done.stderr


APPLYING = """
import sys
sys.modules["numba"] = sys.modules["streamlit"] = None  # Importing either now fails.
import mlcore, mlcore.commands.check, mlcore.commands.export, mlcore.commands.predict
from tests.tables import mixed_table
X, Y = mixed_table(60)
model = mlcore.load_model(sys.argv[1])
print(type(model), model.predict(X).tolist(), model.predict_proba(X).tolist())
del sys.modules["numba"]
print(model.fit(X, Y).predict(X).tolist())
"""


@pytest.mark.parametrize(
    ("name", "settings"), [("gc-k", {"generations": 2}), ("ender", {"n_rules": 5})]
)
def test_a_saved_model_predicts_without_numba_and_fits_with_it(name, settings, tmp_path):
    X, Y = mixed_table(60)
    model = make_learner(name, random_state=0, **settings).fit(X, Y)
    model.save(tmp_path / "model.json")
    command = [sys.executable, "-c", APPLYING, tmp_path / "model.json"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    labels, chances = model.predict(X).tolist(), model.predict_proba(X).tolist()
    assert done.stdout == f"{type(model)} {labels} {chances}\n{labels}\n", done.stderr


@pytest.mark.parametrize("module", RELEASED | NEEDED_BY_USERS)
def test_released_names_stay_in_their_modules(module):
    found, public = import_module(module), RELEASED.get(module, "").split()
    assert set(public) <= set(getattr(found, "__all__", ()))
    names = [*public, *NEEDED_BY_USERS.get(module, "").split()]
    assert [name for name in names if not hasattr(found, name)] == []


def test_no_two_types_share_a_name():
    homes = {}
    root = Path(__file__).parents[1]
    for path in (path for top in ("mlcore", "pages") for path in (root / top).rglob("*.py")):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef):
                homes.setdefault(node.name, []).append(path)
            elif isinstance(node, ast.Assign) and "TypeVar(" not in ast.unparse(node.value):
                name = ast.unparse(node.targets[0])
                if re.fullmatch(r"_?[A-Z][a-z]\w*", name):
                    homes.setdefault(name, []).append(path)
    assert "RuleSet" in homes
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
