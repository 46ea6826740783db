# Each target sets up what it needs. A machine needs only make and some Python 3 with venv.
BIN := .venv/bin
UV := .venv/uv/bin/uv
PYTHON_VERSION := $(shell cat .python-version)

.PHONY: setup demo test test-slow lint

setup: .venv/.installed

# uv finds the right Python on this machine, or fetches it. It gets a small environment of its own.
$(UV):
	python3 -m venv .venv/uv
	.venv/uv/bin/python -m pip install --quiet uv

.venv/.installed: pyproject.toml .python-version | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON_VERSION) .venv
	$(UV) pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[dask]' --group dev uv
	touch $@

demo: setup
	$(BIN)/firmcast demo

test: setup
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

test-slow: setup
	$(BIN)/pytest -m slow

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
