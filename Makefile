PYTHON ?= python3
BIN := .venv/bin
CHORE := Total revenue by region
# One more than the cores, since tests often wait for processes and servers.
TEST_WORKERS = $(shell $(PYTHON) -c 'import os; print((os.cpu_count() or 1) + 1)')

# Through the environment and unexpanded, so that quotes and dollar signs in a request stay text.
override REQUEST := $(value REQUEST)
export REQUEST

.PHONY: ask test lint

ask: .venv/installed
ifeq ($(REQUEST),)
	@$(BIN)/functionz ask "$(CHORE)" --file examples/orders-october.xlsx
	@$(BIN)/functionz ask "$(CHORE)" --file examples/orders-november.xlsx
	@$(BIN)/functionz ask "$(CHORE)" --file examples/orders-december.xlsx
else
	@$(BIN)/functionz ask -- "$$REQUEST"
endif

# Hundreds of processes import the source, and a sandbox cannot keep what it compiles.
test: .venv/installed-dev
	@$(BIN)/python -m compileall -q functionz dashboard packs storage
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q -n $(TEST_WORKERS) --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("functionz needs Python 3.11 or later: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	@$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	@echo "Installing functionz into .venv" >&2
	@$(BIN)/python -m pip install --quiet --editable . >&2
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	@echo "Installing functionz and its test tools into .venv" >&2
	@$(BIN)/python -m pip install --quiet --editable ".[dev]" >&2
	@touch $@ .venv/installed
