# Each target makes the environment it needs. Only Python 3.14 or later and make must be installed.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check --constraint requirements.lock

# Through the environment, a path with spaces or quotes reaches reelrank as it was typed.
export DATA
# pip is told to compile nothing, so each module must be compiled, and kept, when it is first used.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: benchmark test lint wheel-check speed accuracy reference lock

benchmark: .venv/installed
	@$(BIN)/reelrank benchmark $${DATA:+"$$DATA"} --report $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfluff lint sql --processes 0

wheel-check: .venv/installed-dev
	$(BIN)/python .ci/check_wheel.py

speed: .venv/installed
	$(BIN)/python benchmarks/speed.py $${DATA:+"$$DATA"} $(ARGS)

accuracy: .venv/installed
	$(BIN)/python benchmarks/accuracy.py $${DATA:+"$$DATA"} $(ARGS)

reference: .venv/installed
	$(BIN)/python docs/write_reference.py

lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.14 --no-header --no-annotate -o requirements.lock

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "reelrank needs Python 3.14 or later: set PYTHON=")'
	@$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/python
	@echo "Installing reelrank into .venv" >&2
	@$(PIP) --editable . >&2
	@touch $@

.venv/installed-dev: pyproject.toml requirements.lock | $(BIN)/python
	@echo "Installing reelrank and its development tools into .venv" >&2
	@$(PIP) --editable '.[dev]' >&2
	@touch .venv/installed $@
