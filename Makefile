PYTHON ?= python3
ENGINE ?= docker
BIN := .venv/bin
export DVC_NO_ANALYTICS := 1

.PHONY: install repro test test-slow test-gpu lint images

install: .venv/installed

.venv/installed: setup.cfg constraints.txt
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or sys.exit("alzfuse needs Python 3.11, 3.12 or 3.13: make PYTHON=python3.13")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# A ZIP download has no git repository, which DVC needs.
.git:
	git init --quiet

# DVC refuses to start if a kill has left its lock file empty.
repro: install | .git
	@[ -s .dvc/tmp/rwlock ] || rm -f .dvc/tmp/rwlock
	$(BIN)/dvc repro

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-slow: install
	$(BIN)/pytest -m slow

test-gpu: install
	$(BIN)/pytest -m slow tests/gpu
	$(BIN)/python -m benchmarks.training densenet trifuse
	$(BIN)/python -m benchmarks.networks

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

images:
	$(ENGINE) build --file docker/preprocess.Dockerfile --tag alzfuse-preprocess .
	$(ENGINE) build --file docker/train.Dockerfile --tag alzfuse-train .
