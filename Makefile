# Needs Python 3.11+ and make. The first command that needs .venv creates it from requirements.txt.
PYTHON ?= python3
# To use the conda environment instead: make book VENV=$CONDA_PREFIX
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(if $(wildcard $(VENV)/conda-meta),,$(VENV)/.installed)

# Pages that run side by side fill the cores, so a page's own workers would only cost their start.
ALONE = LOKY_MAX_CPU_COUNT=1
NOTEBOOKS := my-notebooks
SEED ?= 0
PYTEST = $(BIN)/python -m pytest -q -n auto --dist loadfile --no-loadscope-reorder

.PHONY: help book preview notebooks lab test unit nbval check-notebooks snapshots verdicts
.PHONY: check-site check-install floors lint bench clean
.NOTPARALLEL:

help: ## List these commands
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{printf "make %-16s %s\n", $$1, $$2}'

book: $(READY) ## Run every page and build the book into _build/html
	$(BIN)/python book/_tools/build.py
	@echo "Open _build/html/index.html"

preview: $(READY) ## Build, check and photograph one page: PAGE=foundations/viterbi
	$(if $(PAGE),,$(error Name a page, as in: make preview PAGE=foundations/viterbi))
	$(BIN)/python book/_tools/build.py $(PAGE) --out _build/preview
	$(BIN)/python -m tests.site.preview $(PAGE) --out _build/preview

notebooks: $(READY) ## Put working copies of the notebooks in my-notebooks, keeping your edits
	$(BIN)/python -m book._tools.plain_notebooks "$(NOTEBOOKS)"

lab: notebooks ## Open those working copies in JupyterLab
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/jupyter-lab --allow-root --ServerApp.root_dir="$(NOTEBOOKS)" \
		--LabApp.default_url=/lab/tree/00-start.ipynb $(ARGS)

test: unit nbval check-notebooks ## Run the unit tests, then nbval, then the readers' notebooks

unit: $(READY) ## Run the unit tests and the docstrings' examples
	$(PYTEST) --ignore tests/snapshots --ignore tests/chapters/test_notebooks_run.py

nbval: $(READY) ## Run every chapter and compare its numbers with its snapshot
	$(ALONE) $(PYTEST) --nbval tests/snapshots

check-notebooks: $(READY) ## Run every reader's notebook outside the clone, with other parameters
	$(ALONE) $(PYTEST) --dist load tests/chapters/test_notebooks_run.py

snapshots: $(READY) ## Refresh all snapshots, or one: PAGE=foundations/viterbi
	$(BIN)/python -m tests.snapshots.refresh $(PAGE)

verdicts: $(READY) ## Judge every claim again with another seed: SEED=1
	@$(BIN)/python -m tests.chapters.verdicts $(SEED)

check-site: $(READY) ## Check every page that `make book` built, in Chromium
	$(PYTEST) --dist load tests/site

check-install: $(READY) ## Install from a wheel and from git, and run the README's example
	$(PYTEST) --dist load tests/install

floors: .venv-floors/.installed ## Run the package's tests on the oldest dependencies that it allows
	.venv-floors/bin/python -m pytest -q --ignore tests/snapshots --ignore tests/chapters \
		--ignore tests/types --ignore tests/studies/test_findings.py $(ARGS)

lint: $(READY) ## Run ruff, mypy and import-linter
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv-bench/.installed ## Time hmmlit beside its peers, in an environment of their own
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE .venv-bench/bin/python -m tests.benchmarks $(ARGS)

clean: ## Remove what was built, and keep the environments and my-notebooks
	rm -rf _build dist .hypothesis .mypy_cache .pytest_cache .ruff_cache
	find book hmmlit tests -name __pycache__ -prune -exec rm -rf {} +

$(VENV)/.installed: requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11+ is needed: set PYTHON")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --no-deps -r $< -e .
	touch $@

.venv-floors/.installed: pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python tests/floors.py > $(@D)/floors.txt
	$(@D)/bin/python -m pip install --quiet --no-compile -c $(@D)/floors.txt -e . \
		beautifulsoup4 distributed hmmlearn hypothesis mpmath pytest
	$(@D)/bin/python -m pip install --quiet --no-compile --no-deps -r $(@D)/floors.txt
	touch $@

.venv-bench/.installed: tests/benchmarks/requirements.txt
	test -x $(@D)/bin/pip || $(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet -r $< -e .
	touch $@
