PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup lab lint test test-slow test-encoder wheel notebooks site bench

setup: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	$(BIN)/idmodels warm
	touch $@

lab: setup
	$(BIN)/jupyter lab --allow-root --LabApp.default_url=/lab/tree/notebooks/00_compare_the_models.ipynb

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

test-slow: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile -m slow

# In an environment of its own, so that every other test runs without torch.
test-encoder:
	$(PYTHON) -m venv .venv-encoder
	.venv-encoder/bin/python -m pip install --quiet $(TORCH) --editable ".[encoder]" hypothesis pytest
	.venv-encoder/bin/pytest -m encoder tests/features/test_encoder.py

wheel:
	PYTHON=$(PYTHON) bash .ci/wheel

notebooks: setup
	$(BIN)/python -m idmodels.teaching.rebuild $(LESSONS)

site: setup
	rm -rf site
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs/site --doctree-dir .site_cache --fresh-env . site

bench: setup
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	$(BIN)/python -m benchmarks
