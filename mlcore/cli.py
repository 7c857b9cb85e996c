"""The `rulescope` command's arguments. The work is imported only once they are understood."""

import argparse
import os
import re
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from mlcore.data.formats.endings import FORMAT_NAMES
from mlcore.support.errors import DataError
from mlcore.support.version import __version__


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. Only `check` gives 1, and no error does."""
    status = 0
    try:
        arguments = _parser().parse_args(argv)
        if arguments.command is None:
            from mlcore.commands.serve import serve

            if arguments.scheduler:
                import_module("mlcore.runs.jobs.batches").use_cluster(arguments.scheduler)
            serve(arguments)
        else:
            status = import_module(f"mlcore.commands.{arguments.command}").run(arguments) or 0
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (DataError, OSError) as error:
        name = getattr(error, "filename", None)
        cause = f"{name}: {error.strerror}." if name and isinstance(error, OSError) else error
        print(f"rulescope: {cause}", file=sys.stderr)
        return 2
    except MemoryError:
        print("rulescope: There is not enough memory. Use fewer rows or columns.", file=sys.stderr)
        return 2
    except Exception:  # Python would end with 1, which says that the rules do not hold.
        traceback.print_exc()
        return 2
    return status


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._negative_number_matcher = re.compile(r"-\d")  # So -1=unknown is no flag.

    def error(self, message: str) -> NoReturn:
        raise DataError(f"{message}. See {self.prog} --help.")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="rulescope",
        description="Learn multi-label rules that people can read. With no command, this opens "
        "the dashboard.",
    )
    add = parser.add_argument
    add("--version", action="version", version=f"rulescope {__version__}")
    add("--port", type=int, metavar="N", help="the dashboard's port (8501, or else a free one)")
    add("--host", metavar="H", help="serve many visitors, each with runs of their own, from here")
    add("--base-path", metavar="PATH", help="serve under a path, such as /rules, behind a proxy")
    add("--no-browser", action="store_true", help="don't open the dashboard in a browser")
    add("--home", metavar="DIR", help="where runs are kept (your data folder)")
    add("--data-dir", metavar="DIR", help="a folder of data files to offer on the Data page")
    add("--scheduler", metavar="ADDRESS", help="a Dask cluster, for sweeps and comparisons")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")

    describe = command("describe", "show how a file is read, and what is in it")
    describe.add_argument("--json", action="store_true", help="print JSON, for scripts")
    _add_reading(describe, with_labels=True)

    fit = command("fit", "learn rules from a file, and save the model")
    add = fit.add_argument
    add("-o", "--output", required=True, metavar="MODEL.json", help="where to save the model")
    add("--learner", default="gc-k", metavar="NAME", help="one that gives rules or formulas (gc-k)")
    _add_list(fit, "--set", "KEY=VALUE", "parameters, such as generations=50 voting=weighted")
    add("--guidance", metavar="FILE", help="statements such as NEVER height, one on each line")
    add("--seed", type=int, default=0, metavar="N", help="one seed gives one model (0)")
    _add_holding_out(fit)
    _add_reading(fit, with_labels=True)

    predict = command("predict", "write a 0/1 column for each label, for the rows of a file")
    _add_list(predict, "--keep", "NAME", "columns to copy into the output, such as an id")
    export = command("export", "write a model's rules as text, a table or code")
    for user in (predict, export):
        user.add_argument("model", metavar="MODEL.json", help="from fit or from the dashboard")
        user.add_argument("-o", "--output", metavar="OUT", help="a file (standard output)")
        also = "give each label's probability too"
        user.add_argument("--probabilities", action="store_true", help=also)
    _add_reading(predict, with_labels=False)
    export.add_argument("--format", default="text", choices=("text", "csv", "python", "sql"))
    export.add_argument("--table", default="data", metavar="NAME", help="the SQL table (data)")
    databases = "the SQL's database: duckdb, postgres, mysql or sqlite (sqlite)"
    export.add_argument("--dialect", metavar="NAME", help=databases)
    kept = export.add_mutually_exclusive_group()
    _add_list(kept, "--keep", "NAME", "columns for the SQL to give too (the training file's ids)")
    kept.add_argument("--keep-none", action="store_true", help="have the SQL give only the labels")
    _add_check(
        command("check", "say whether a model's rules still hold on a file (status 1 if not)")
    )
    _add_update(command("update", "bring a model up to date with new rows, changing few rules"))
    _add_compare(command("compare", "cross-validate learners on the same folds of data files"))
    _add_rank(command("rank", "test whether learners differ over several data sets"))
    return parser


def _add_holding_out(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    held = "a share of the rows, such as 0.25, to score the rules on instead of learning from (0)"
    add("--hold-out", type=float, metavar="SHARE", help=held)
    by = (
        "a column of groups, which are held out whole, or of dates or years, whose latest are held "
        "out; the share is then 0.25 unless given"
    )
    add("--hold-out-by", metavar="NAME", help=by)


def _add_update(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL.json", help="from fit or from the dashboard, or typed rules")
    _add_holding_out(parser)
    _add_reading(parser, with_labels=True)
    add("new", metavar="NEW_FILE", help="labelled rows that have come since FILE")
    add("-o", "--output", required=True, metavar="NEW_MODEL.json", help="where to save the model")
    declined = "the numbers of rules to leave as they were"
    add("--decline", type=int, nargs="+", action="extend", default=[], metavar="N", help=declined)


def _add_check(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL.json", help="from fit or from the dashboard, or typed rules")
    add("--then", metavar="OLD_FILE", help="rows to compare with (the model's own track record)")
    add("--json", action="store_true", help="print JSON, for scripts")
    _add_reading(parser, with_labels=False)
    group = parser.add_argument_group("correcting how the labels are read")
    _add_list(group, "--labels", "NAME", "the column of tags or classes, or a lone label's column")
    _add_label_reading(group)


def _add_compare(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="SCORES.csv", help="where to write every score")
    learners = "such as gc-k,ml-knn,gc-k:voting=weighted, or a MODEL.json for its settings"
    add("--learners", nargs="+", action="extend", required=True, metavar="A,B", help=learners)
    _add_list(parser, "--set", "KEY=VALUE", "parameters, for all the learners that have them")
    add("--folds", type=int, default=5, metavar="K", help="how many folds (5)")
    add("--seed", type=int, default=0, metavar="N", help="for the folds and the learners (0)")
    by = "a column of groups, which stay in one fold, or of dates or years, which folds follow"
    add("--hold-out-by", metavar="NAME", help=by)
    add("--seeds", type=int, default=1, metavar="N", help="repeat with this many seeds (1)")
    limit = "processor time for one learner on one fold (no limit)"
    add("--time-limit", type=float, default=float("inf"), metavar="SECONDS", help=limit)
    add("--metric", default="micro_f1", metavar="NAME", help="the one to print (micro_f1)")
    add("--jobs", type=int, default=1, metavar="N", help="folds at a time; -1 is all cores (1)")
    add("--scheduler", default=argparse.SUPPRESS, metavar="ADDRESS", help="run on a Dask cluster")
    add("--progress", metavar="FILE", help="keep each fold's scores here, for later comparisons")
    _add_reading(parser, with_labels=True, several=True)


def _add_rank(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="SCORES.csv", help="with the columns dataset, learner and the metric")
    add("--metric", required=True, metavar="NAME", help="the column to rank by, such as micro_f1")
    _add_list(parser, "--learners", "A,B", "rank only these")
    add("--control", metavar="NAME", help="the learner to test the others against (the best)")
    add("--better", choices=("higher", "lower"), help="for a metric that rulescope does not know")
    form = parser.add_mutually_exclusive_group().add_argument
    form("--json", action="store_true", help="print JSON, for scripts")
    form("--latex", action="store_true", help="print the scores as a LaTeX table instead")
    _add_layout(parser.add_argument_group("correcting how the file is read"))


def _add_reading(
    parser: argparse.ArgumentParser, *, with_labels: bool, several: bool = False
) -> None:
    parser.add_argument("file", nargs="+" if several else None, metavar="FILE", help=FORMAT_NAMES)
    group = parser.add_argument_group("correcting how the file is read")
    add = group.add_argument
    if with_labels:
        labels = (
            "label columns, columns of tags or one of classes, N for the first N or -N the last"
        )
        _add_list(group, "--labels", "NAME", labels)
        # It was short for --labels before another flag began the same way.
        add("--label", dest="labels", nargs="+", action="extend", help=argparse.SUPPRESS)
        _add_label_reading(group)
        add("--top-labels", type=int, metavar="N", help="keep only the N commonest labels")
        _add_list(group, "--drop-labels", "LABEL", "labels to leave out")
        if not several:
            add("--test", metavar="FILE", help="a second file, held out as the test set")
        kinds = "number, category, date, text, list, ordered, or an order such as poor,fair,good"
        _add_list(group, "--kind", "NAME=KIND", kinds)
        _add_list(group, "--drop", "NAME", "columns to leave out")
        _add_list(group, "--keep", "NAME", "columns to use although they look like identifiers")
    gaps = "values that mean no answer, as in months=-9,-8; with no name, in all columns"
    _add_list(group, "--gaps", "NAME=A,B", gaps)
    _add_layout(group)
    add("--day-first", action="store_true", default=None, help="01/02/2024 is 1 February")
    add("--month-first", action="store_false", default=None, dest="day_first", help="or 2 January")


def _add_label_reading(group: argparse._ActionsContainer) -> None:
    add = group.add_argument
    add("--separator", action="append", metavar="MARK", help="what parts a cell's labels")
    meaning = "what a label's cell means: on, off or unknown, as in blank=off,-1=unknown"
    _add_list(group, "--label-values", "VALUE=MEANING", meaning)
    add("--item", metavar="NAME", help="what a row is about, if there is a row for each tag")
    _add_list(group, "--merge-labels", "NEW=A,B", "replace some labels by one")
    add("--weight", metavar="NAME", help="the column that says how much each row counts")


def _add_layout(group: argparse._ActionsContainer) -> None:
    add = group.add_argument
    add("--encoding", metavar="NAME", help="a text file's, such as utf-8, cp1251 or gbk")
    add("--delimiter", metavar="MARK", help="what parts a row's cells, such as ';' or tab")
    add("--quote", metavar="MARK", help='what stands around a cell ("), or none')
    add("--sheet", metavar="NAME", help="a workbook's sheet or a database's table (the largest)")
    add("--header-row", type=int, metavar="N", help="the row of names, from 1; 0 if there is none")
    add("--every-row", action="store_true", help="skip no row as a total, a note or a heading")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")


def _add_list(parser: argparse._ActionsContainer, flag: str, metavar: str, purpose: str) -> None:
    parser.add_argument(flag, nargs="+", action="extend", default=[], metavar=metavar, help=purpose)
