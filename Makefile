PYTHON ?= python3
EXTRAS ?= test
BIN := .venv/bin

.PHONY: demo test lint wheel-check bench

demo: .venv/installed-test
	$(BIN)/formatlab run

test: .venv/installed-$(EXTRAS)
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile -q

lint: .venv/installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs a wheel outside the checkout, with the oldest dependencies that it allows, and runs the main job.
wheel-check: .venv/installed-lint
	UV=$(CURDIR)/$(BIN)/uv PYTHON=$(PYTHON) bash .ci/wheel-check

bench: .venv/installed-bench
	$(BIN)/python benchmarks/speed.py

.venv/installed-%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
