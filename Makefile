PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: book test browse lint benchmark pair

book: $(INSTALLED)
	$(BIN)/sercomp book $(BOOKFLAGS)

test: $(INSTALLED)
	$(BIN)/pytest -q

# Opens the built book in Chromium.
browse: $(INSTALLED)
	$(BIN)/pytest -q tests/browser/test_pages.py

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python .ci/check_pairs.py

benchmark: $(INSTALLED)
	$(BIN)/python -m tests.benchmarks $(BENCHMARKS)

# Rewrite each notebook from its script.
pair: $(INSTALLED)
	$(BIN)/jupytext --quiet --update --to ipynb notebooks/*.py

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt torch
	$(BIN)/pip install --quiet -c constraints.txt -e ".[book,dev]"
	touch $@
