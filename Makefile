# Each target sets up what it needs in $(VENV). Only Python 3.11+ and make are assumed.
VENV ?= .venv
BIN := $(VENV)/bin
CANDIDATES := python3 python3.14 python3.13 python3.12 python3.11 python
PYTHON ?= $(shell for python in $(CANDIDATES); do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable
CLIENTS ?= .clients
CLIENT_PACKAGES := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 \
	@github/copilot@1.0.102 opencode-ai@1.19.5 @earendil-works/pi-coding-agent@1.10.0

.PHONY: help demo test stress test-clients lint bench

help:
	@echo 'make demo    drop inbox.example/, or RUNS=FILE, on a real daemon and print a brief'
	@echo 'make test    run the tests; those for PostgreSQL are skipped if it is not installed'
	@echo 'make stress  run the long tests: kills, bombs, fuzzing and a soak'
	@echo 'make lint    check style, types and the layers'
	@echo 'make bench   measure speed and memory; docs/figures.md explains LOGS, KEYS, OTHER, RUNS and SIZES'
	@echo 'make test-clients  drive the real agents offline; needs Linux, Node 22.19+, unshare and ip'

demo: $(VENV)/.installed
	@$(BIN)/python scripts/demo.py "$${RUNS:-inbox.example}"

test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest -n auto

stress: $(VENV)/.installed-dev
	$(BIN)/python -m pytest -n auto -m stress
	$(BIN)/python benchmarks/soak.py

test-clients: $(VENV)/.installed-dev
	npm install --prefix $(CLIENTS) --no-save --no-package-lock --no-audit --no-fund $(CLIENT_PACKAGES)
	tests/clients/offline.sh $(CLIENTS) $(BIN)/python

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/lint-imports

bench: $(VENV)/.installed-dev
	$(BIN)/python benchmarks/drop_to_brief.py $(if $(LOGS),--logs "$(LOGS)") $(if $(OTHER),--other "$(OTHER)")
	$(if $(LOGS),$(BIN)/python benchmarks/import_speed.py "$(LOGS)" $(if $(OTHER),"$(OTHER)"))
	$(BIN)/python benchmarks/throughput.py $(RUNS)
	$(BIN)/python benchmarks/query_speed.py
	$(BIN)/python benchmarks/hook_speed.py
	$(BIN)/python benchmarks/status_speed.py
	$(if $(KEYS),$(BIN)/python benchmarks/moments.py $(KEYS))
	$(BIN)/python benchmarks/scale.py $(SIZES)
	$(BIN)/python benchmarks/fleet.py

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo 'No Python 3.11+ found. Install one, or give PYTHON=PATH.' >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(INSTALL) .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/pip
	$(INSTALL) '.[dev]'
	@touch $@ $(VENV)/.installed
