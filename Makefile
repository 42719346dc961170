PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PIP := $(BIN)/pip install --quiet -c constraints.txt
TESTFLAGS ?= -n 2 --dist worksteal
# PyPI's torch for Linux brings gigabytes of CUDA, which only an NVIDIA GPU can use. CUDA=1 or CUDA=0 decides by hand.
CUDA ?= $(shell nvidia-smi -L >/dev/null 2>&1 && echo 1 || echo 0)
CPU_TORCH := $(shell grep '^torch==' constraints.txt)+cpu

.PHONY: book test browse lint benchmark pair

book: $(INSTALLED)
	$(BIN)/sercomp book $(BOOKFLAGS)

test: $(INSTALLED)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q $(TESTFLAGS)

# Opens the built book in Chromium.
browse: $(INSTALLED)
	$(BIN)/pytest -q tests/browser/test_pages.py

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python .ci/check_pairs.py

benchmark: $(INSTALLED)
	$(PIP) -e ".[benchmark]"
	$(BIN)/python -m tests.benchmarks $(BENCHMARKS)

# Rewrite each notebook from its script.
pair: $(INSTALLED)
	$(BIN)/jupytext --quiet --update --to ipynb notebooks/*.py

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("The pinned libraries need Python 3.11 to 3.14. Name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
ifeq ($(shell uname -s)-$(CUDA),Linux-0)
	@# Pip's own sources come first, so that a mirror or a folder of wheels needs no other connection.
	$(PIP) --no-deps $(CPU_TORCH) 2>/dev/null \
	  || $(PIP) --no-deps --index-url https://download.pytorch.org/whl/cpu $(CPU_TORCH) \
	  || { echo "Found no CPU build of torch. 'make CUDA=1' takes the much larger one from PyPI." >&2; false; }
endif
	$(PIP) -e ".[book,dev]"
	touch $@
