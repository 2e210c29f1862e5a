PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-agents lint generated

demo: $(VENV)/.installed
	@sh scripts/demo.sh "$(abspath $(BIN))/reflect"

# The tests start thousands of processes, which must not each compile the package.
test: $(VENV)/.installed-dev
	@$(BIN)/python -m compileall -q reflect
	$(BIN)/pytest -n auto

# Installs the agents from npm, and needs Linux network namespaces.
test-agents: $(VENV)/.installed-dev
	@$(BIN)/python -m compileall -q reflect
	PYTHON=$(abspath $(BIN))/python sh tests/agents/run.sh

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# completions/ and docs/commands.md
generated: $(VENV)/.installed
	$(BIN)/python -m scripts.generate

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "reflect needs Python 3.11 or later: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ $(VENV)/.installed
