PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow test-faults test-kills test-slurm lint bench

demo: .venv/installed
	$(BIN)/tlrun

test: lint
	$(BIN)/pytest -n 2 -m "not slow"

test-slow: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile -m slow

test-faults: .venv/installed-dev
	$(BIN)/pytest -m "slow or thorough" tests/test_faults.py tests/test_launch.py tests/test_tracking.py

test-kills: .venv/installed-dev
	TLRUN_TEST_KILLS=50 $(BIN)/pytest tests/test_kills.py

test-slurm: .venv/installed-dev
	tests/slurm/with-cluster $(BIN)/pytest -m slurm tests/slurm

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python -m benchmarks $(BENCH)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[cluster,export]"
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[cluster,export,dev]"
	touch $@ .venv/installed
