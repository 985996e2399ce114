# Each target sets up .venv by itself; all it needs is Python 3.11 or later.
PYTHON ?= python3
NEWEST_PYTHON ?= python3.13
BIN := .venv/bin

.PHONY: demo app test test-newest test-lowest lint validity bench docs

demo: .venv/installed
	$(BIN)/provefit demo

app: .venv/installed
	$(BIN)/provefit app

test: .venv/installed-dev
	$(BIN)/python -m pytest -q -n auto

# uv resolves the lowest versions that pyproject.toml allows, which pip cannot.
test-lowest: .venv/installed-dev
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest --resolution lowest-direct -e ".[test]"
	.venv/lowest/bin/python -m pytest -q -n auto

test-newest:
	$(NEWEST_PYTHON) -m venv .venv/newest
	.venv/newest/bin/python -m pip install --quiet --disable-pip-version-check -e ".[test]"
	.venv/newest/bin/python -m pytest -q -n auto

# For example: make validity ONLY="quota referral"
validity: .venv/installed
	$(BIN)/python -m validity --jobs -1 $(ONLY)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# For example: make bench DATA=folder ONLY="trees scale"
# FasterRisk pins versions of NumPy and pandas that provefit cannot use, and runs without them.
bench: .venv/installed-bench
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps fasterrisk==0.1.10
	$(BIN)/python -m benchmarks $(DATA) $(ONLY)

docs: .venv/installed-docs
	$(BIN)/mkdocs build

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e ".[$*]"
	touch $@
