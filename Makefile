PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL ?= $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo test quick lint docs notebooks bench

demo: $(VENV)/.app
	@$(BIN)/trueup demo

# More workers than a small machine has cores, since many tests wait for a server.
test: lint
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

quick: $(VENV)/.dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile --quick

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev
	@$(BIN)/python -m benchmarks $(BENCH)

docs: $(VENV)/.dev
	$(BIN)/python docs/generate.py

notebooks: $(VENV)/.dev
	$(BIN)/python docs/refresh_notebooks.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# A marker for each extra, so that it is installed again only when pyproject.toml changes.
$(VENV)/.%: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable '.[$*]'
	@touch $@

.PRECIOUS: $(VENV)/.%
