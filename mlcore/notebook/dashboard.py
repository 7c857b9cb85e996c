"""The dashboard on a table in memory. It is served by another process, from a folder of its own."""

import atexit
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import webbrowser
from contextlib import suppress
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode

from mlcore.data.formats.frame import as_parquet
from mlcore.data.loading import is_path, read_files, with_xml
from mlcore.data.options import ReadOptions
from mlcore.data.origin import Files, Origin
from mlcore.learners.registry import load_model, restored
from mlcore.learners.rule_learner import RuleLearner
from mlcore.runs.jobs.queue import Queue
from mlcore.runs.storage import home, run_files
from mlcore.runs.storage.choices import Choices
from mlcore.runs.storage.desk import DeskItem, read_item
from mlcore.runs.storage.home import LOCAL_OWNER
from mlcore.runs.storage.kept_files import ModelFile
from mlcore.runs.storage.owner_folder import OwnerFolder
from mlcore.runs.storage.store import Store
from mlcore.runs.storage.uploads import Upload
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError
from mlcore.support.messages import named
from mlcore.support.processes import TICK_SECONDS

HOST = "127.0.0.1"
_SERVE = (
    "import sys; from mlcore import cli; from mlcore.support.processes import end_with; "
    "end_with(int(sys.argv[1])); sys.exit(cli.main(sys.argv[2:]))"
)


class Dashboard:
    """It runs until `close`, or until Python ends. Its runs are then forgotten."""

    def __init__(self, subject: Subject, model: RuleLearner | None) -> None:
        self._home = tempfile.TemporaryDirectory(prefix="rulescope-", ignore_cleanup_errors=True)
        self._folder = OwnerFolder(Path(self._home.name, home.RUNS, LOCAL_OWNER))
        items: dict[str, DeskItem] = {"data": Upload.of(LOCAL_OWNER, subject)}
        if model is not None:
            file = ModelFile(
                LOCAL_OWNER, "model.json", model.saved_model(model.rules_).to_whole_json()
            )
            if lacking := [misfit.name for misfit in file.misfits(subject)]:
                raise DataError(f"The table lacks the model's {named(lacking)}.")
            items["model"] = file
        store = Store(Path(self._home.name), Queue(slots=1))
        for item in items.values():
            store.add(item).save()
        if causes := store.unsaved.of(LOCAL_OWNER):
            raise OSError(f"The table could not be stored: {next(iter(causes.values()))}.")
        self._first = {name: item.key for name, item in items.items()}
        self.url = f"{self._serve()}/{'rules' * (model is not None)}?{urlencode(self._first)}"

    def model(self) -> RuleLearner:
        """Return the model that the dashboard showed last, with your edits, as an estimator."""
        shown, latest = self._first, Choices.id_for("address")
        if self._folder.place_of(latest).exists():
            shown = read_item(self._folder, Choices, latest).values
        if "model" in shown:
            file = read_item(self._folder, ModelFile, ModelFile.id_for(shown["model"]))
            return restored(replace(file.saved, rules=file.rules), file.title)
        if "run" in shown and (run := self._folder.place_of(shown["run"])).exists():
            return load_model(run / run_files.MODEL)
        raise DataError(f"There are no rules yet. Evolve some at {self.url}, and ask again.")

    def close(self) -> None:
        """Stop the server. `model` still answers."""
        self._process.kill()
        self._process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<rulescope at {self.url}>"

    def _repr_html_(self) -> str:
        return f'<a href="{escape(self.url)}" target="_blank">Open rulescope</a>'

    def _serve(self) -> str:
        with socket.create_server((HOST, 0)) as probe:
            port = probe.getsockname()[1]
        flags = ["--no-browser", f"--port={port}", f"--home={self._home.name}", "--base-path="]
        with (log := Path(self._home.name, "server.log")).open("wb") as output:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _SERVE, str(os.getpid()), *flags],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "RULESCOPE_SHARED": ""},
                start_new_session=True,  # Interrupting a cell must not stop it.
            )
        atexit.register(self.close)
        while self._process.poll() is None:
            with suppress(OSError), socket.create_connection((HOST, port)):
                return f"http://{HOST}:{port}"
            time.sleep(TICK_SECONDS)
        raise OSError(f"The dashboard did not start: {log.read_text(errors='replace')[-500:]}")


def explore(
    frame: Any,
    labels: Any = None,
    model: Any = None,
    *,
    test: Any = None,
    open_browser: bool = True,
    **options: Any,
) -> Dashboard:
    """Open the dashboard on a pandas, polars or Arrow table, and return while it runs.

    `labels`, `test` and the other options are those of `load_dataset`. With a fitted `model` it
    opens on that model's rules, and holds out only the rows of `test`, since the model may have
    seen all others. The result's `model()` fetches back the rules as you have left them.
    """
    test_files = {} if test is None else _files_of(test, "test DataFrame")
    files, share = Files(_files_of(frame, "DataFrame"), test_files), Origin.share
    if model is not None:
        if not isinstance(model, RuleLearner) or not hasattr(model, "rules_"):
            raise DataError("The model must be a fitted learner of rules, such as GCClassifier.")
        options, share = _as_model_reads(model, files) | options, 0
    choices = options if labels is None else options | {"labels": labels}
    origin = Origin(files, json.loads(json.dumps(choices, default=list)), share=share)
    dashboard = Dashboard(Subject.of(origin), model)
    if open_browser:
        webbrowser.open(dashboard.url)
    return dashboard


def _files_of(table: Any, name: str) -> dict[str, bytes]:
    """The server is another process, and stores its data, so it needs a table as a file."""
    return read_files(with_xml(Path(table))) if is_path(table) else {name: as_parquet(table, name)}


def _as_model_reads(model: RuleLearner, files: Files) -> dict[str, Any]:
    names, rules = set(files.source.column_names(ReadOptions())), model.rules_
    columns = [column for column in rules.columns if column.name in names]
    kinds = {c.name: c.categories if c.kind == "ordered" else c.kind for c in columns}
    return {
        # A model file lacks the order of a column that its rules do not read.
        "kinds": {name: kind for name, kind in kinds.items() if kind},
        "gaps": {column.name: column.notation.gaps for column in columns if column.notation.gaps},
        "keep": [column.name for column in columns],
    } | ({"labels": rules.labels} if names.issuperset(rules.labels) else {})
