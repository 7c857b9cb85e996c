PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test lint kernels

run: $(VENV)/.installed
	$(BIN)/rulescope $(ARGS)

test: kernels
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist worksteal $(ARGS)

# Compiled once here, instead of by each process that the tests start.
kernels: $(VENV)/.installed-dev
	$(BIN)/python -c 'from mlcore.runs.jobs import warmup; warmup.compile_engine()'

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed. Name one, as in: make run PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

$(VENV)/.installed-dev: requirements-dask.txt requirements-dev.txt | $(VENV)/.installed
	$(BIN)/pip install --requirement requirements-dask.txt --requirement requirements-dev.txt
	touch $@
