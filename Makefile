# Needs Python 3.11+ and make. The first command that needs .venv creates it from requirements.txt.
PYTHON ?= python3
# To use the conda environment instead: make book VENV=$CONDA_PREFIX
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(if $(wildcard $(VENV)/conda-meta),,$(VENV)/.installed)

# Each run starts with empty caches: no study result is reused, and numba's cache would not notice
# an edit to a kernel's callee in another file.
CACHE = $(CURDIR)/_build/cache/$@
FRESH = rm -rf "$(CACHE)" && NUMBA_CACHE_DIR="$(CACHE)/numba"
FRESH_STUDIES = $(FRESH) HMMLIT_CACHE="$(CACHE)/studies"
PYTEST = $(BIN)/python -m pytest -q -n auto --dist loadfile --no-loadscope-reorder

.PHONY: help book preview lab test unit nbval snapshots check-site check-install lint bench clean
.NOTPARALLEL:

help: ## List these commands
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{printf "make %-14s %s\n", $$1, $$2}'

book: $(READY) ## Run every page and build the book into _build/html
	$(FRESH_STUDIES) $(BIN)/python book/_tools/build.py
	@echo "Open _build/html/index.html"

preview: $(READY) ## Build, check and photograph one page: PAGE=foundations/viterbi
	$(if $(PAGE),,$(error Name a page, as in: make preview PAGE=foundations/viterbi))
	$(FRESH) $(BIN)/python book/_tools/build.py $(PAGE) --out _build/preview
	$(BIN)/python -m tests.site.preview $(PAGE) --out _build/preview

lab: $(READY) ## Open the chapters as notebooks in JupyterLab
	JUPYTER_CONFIG_PATH="$(CURDIR)/book/_tools/jupyter" $(BIN)/jupyter-lab book

test: unit nbval ## Run the unit tests, then nbval on every chapter

unit: $(READY) ## Run the unit tests and the docstrings' examples
	$(FRESH) $(PYTEST) --ignore tests/snapshots

nbval: $(READY) ## Run every chapter and compare its numbers with its snapshot
	$(FRESH_STUDIES) $(PYTEST) --nbval tests/snapshots

snapshots: $(READY) ## Refresh all snapshots, or one: PAGE=foundations/viterbi
	$(FRESH_STUDIES) $(BIN)/python -m tests.snapshots.refresh $(PAGE)

check-site: $(READY) ## Check every page that `make book` built, in Chromium
	$(PYTEST) --dist load tests/site

check-install: $(READY) ## Install from a wheel and from git, and run the README's example
	$(PYTEST) --dist load tests/install

lint: $(READY) ## Run ruff and mypy
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

bench: .venv-bench/.installed ## Time hmmlit beside its peers, in an environment of their own
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE .venv-bench/bin/python -m tests.benchmarks $(ARGS)

clean: ## Remove what was built, and keep the environments
	rm -rf _build dist .hypothesis .mypy_cache .pytest_cache .ruff_cache
	find book hmmlit tests -name __pycache__ -prune -exec rm -rf {} +

$(VENV)/.installed: requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11+ is needed: set PYTHON")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --no-deps -r $< -e .
	touch $@

.venv-bench/.installed: tests/benchmarks/requirements.txt
	test -x $(@D)/bin/pip || $(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet -r $< -e .
	touch $@
