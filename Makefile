PYTHON ?= python3
BIN := .venv/bin
RECORPUS := $(BIN)/recorpus
export RECORPUS_STORE := .demo/store

.PHONY: run test lint setup

run: .venv/.installed
	rm -rf .demo
	mkdir .demo
	cp -R examples/handbook .demo/handbook
	$(RECORPUS) run .demo/handbook
	printf '\n## Whales\n\nIf a whale surfaces nearby, stop the engine and let it pass.\n' \
		>> .demo/handbook/equipment/boats.md
	$(RECORPUS) run
	$(RECORPUS) search -k 2 "a whale near the boat"

test: setup
	$(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder --durations 15

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/.development

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.development: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -m compileall -q lib
	touch $@ .venv/.installed
