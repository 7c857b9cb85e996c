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
# The server's script. Its first argument is this process's id, so that it cannot outlive a
# notebook that is killed. The rest are those of the `rulescope` command.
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
            items["model"] = _model_file(model, subject)
        store = Store(Path(self._home.name), Queue(slots=1))
        for item in items.values():
            store.add(item).save()
        if causes := store.unsaved.of(LOCAL_OWNER):
            raise OSError(f"The table could not be stored: {next(iter(causes.values()))}.")
        self._first_address = {name: item.key for name, item in items.items()}
        page = "" if model is None else "rules"
        self.url = f"{self._serve()}/{page}?{urlencode(self._first_address)}"

    def model(self) -> RuleLearner:
        """Return the model that the dashboard showed last, with your edits, as an estimator."""
        shown = self._first_address
        last_address = Choices.id_for("address")
        if self._folder.place_of(last_address).exists():
            shown = read_item(self._folder, Choices, last_address).values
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
        """Start the server on a free port, and return its address once it answers."""
        with socket.create_server((HOST, 0)) as probe:
            port = probe.getsockname()[1]
        flags = ["--no-browser", f"--port={port}", f"--home={self._home.name}", "--base-path="]
        log = Path(self._home.name, "server.log")
        with log.open("wb") as output:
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
    files = Files(_files_of(frame, "DataFrame"), test_files)
    held_out_share = Origin.share
    if model is not None:
        if not isinstance(model, RuleLearner) or not hasattr(model, "rules_"):
            raise DataError("The model must be a fitted learner of rules, such as GCClassifier.")
        options = _as_model_reads(model, files) | options
        held_out_share = 0
    if labels is not None:
        options["labels"] = labels
    # The options are stored as JSON, so a tuple or an index must read as the list that it becomes.
    stored_options = json.loads(json.dumps(options, default=list))
    origin = Origin(files, stored_options, share=held_out_share)
    dashboard = Dashboard(Subject.of(origin), model)
    if open_browser:
        webbrowser.open(dashboard.url)
    return dashboard


def _model_file(model: RuleLearner, subject: Subject) -> ModelFile:
    file = ModelFile(LOCAL_OWNER, "model.json", model.saved_model(model.rules_).to_whole_json())
    if lacking := [misfit.name for misfit in file.misfits(subject)]:
        raise DataError(f"The table lacks the model's {named(lacking)}.")
    return file


def _files_of(table: Any, name: str) -> dict[str, bytes]:
    """The server is another process, and stores its data, so it needs a table as a file."""
    return read_files(with_xml(Path(table))) if is_path(table) else {name: as_parquet(table, name)}


def _as_model_reads(model: RuleLearner, files: Files) -> dict[str, Any]:
    """Return the options that read a table's columns as the model's training table was read."""
    rules = model.rules_
    names = set(files.source.column_names(ReadOptions()))
    columns = [column for column in rules.columns if column.name in names]
    kinds: dict[str, Any] = {}
    for column in columns:
        if column.kind != "ordered":
            kinds[column.name] = column.kind
        elif column.categories:  # A model file lacks the order of a column that no rule reads.
            kinds[column.name] = column.categories
    options: dict[str, Any] = {
        "kinds": kinds,
        "gaps": {column.name: column.notation.gaps for column in columns if column.notation.gaps},
        "keep": [column.name for column in columns],
    }
    if names.issuperset(rules.labels):
        options["labels"] = rules.labels
    return options
