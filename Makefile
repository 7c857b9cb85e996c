PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# The tests start many processes, and without bytecode each would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint kernels kernel-list

run: $(VENV)/.installed
	$(BIN)/rulescope $(ARGS)

test: kernels
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist worksteal $(ARGS)

# Compiled once here, instead of by each process that the tests start.
kernels: $(VENV)/.installed-dev
	$(BIN)/python -c 'from mlcore.warmup import precompiling; precompiling.compile_all()'

kernel-list: $(VENV)/.installed-dev
	$(BIN)/python -m tests.kernels.listing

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

# Most of pip's time would go to compiling modules that nothing here imports.
$(VENV)/.installed-dev: pyproject.toml $(wildcard requirements*.txt) | $(BIN)/pip
	$(BIN)/pip install --no-compile --editable . \
		--requirement requirements-dask.txt --requirement requirements-dev.txt
	touch $@ $(VENV)/.installed
