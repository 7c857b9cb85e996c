import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import mlcore

LAYERS = ["support", "kernels", "data", "metrics", "decision", "rules", "evolution", "learners"]
LAYERS += ["trials", "evaluation", "lessons", "runs", "commands", "cli"]


def test_imports_run_one_way():
    package = Path(mlcore.__file__).parent
    for path in set(package.rglob("*.py")) - {package / "__init__.py"}:
        own = LAYERS.index(path.relative_to(package).parts[0].removesuffix(".py"))
        imported = re.findall(
            r"(?m)^ *from mlcore(?:\.| import )(\w+)", path.read_text(encoding="utf-8")
        )
        assert set(imported) <= set(LAYERS[: own + 1]), path


def test_no_modules_import_each_other_and_the_engine_imports_no_page():
    root, imports = Path(__file__).parents[1], {}
    for path in [*root.glob("mlcore/**/*.py"), *root.glob("pages/**/*.py")]:
        nodes = ast.walk(ast.parse(path.read_bytes()))
        imports[".".join(path.relative_to(root).with_suffix("").parts)] = {
            name
            for node in nodes
            if isinstance(node, ast.ImportFrom)
            for name in (node.module, *(f"{node.module}.{own.name}" for own in node.names))
        }
    TopologicalSorter(imports).prepare()  # It raises on a cycle.
    by_engine = {name for own in imports if own.startswith("mlcore") for name in imports[own]}
    assert not [name for name in by_engine if name.startswith("pages")]


def test_the_engine_needs_no_streamlit_and_using_a_model_needs_no_numba():
    script = (
        "import sys, mlcore.commands.predict; assert 'numba' not in sys.modules;"
        "import mlcore.runs.run; assert 'streamlit' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
