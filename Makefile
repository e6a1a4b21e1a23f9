PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
CTXSIM_DATA ?= $(CURDIR)/$(or $(wildcard ../shared/data),build/data)
WITH_DATA := CTXSIM_DATA="$(CTXSIM_DATA)"
PYTEST := $(WITH_DATA) $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
PAPER_DATA := $(WITH_DATA) $(BIN)/python -m tests.paper_data

.PHONY: install demo test test-slow test-all test-data not-run lint wheel-check bench results

install: .venv/.core

demo: .venv/.core
	$(BIN)/ctxsim demo --corpus

test: lint
	$(BIN)/ctxsim data fetch wordnet
	$(PYTEST) -m 'not slow' --junitxml build/quick-tests.xml

test-slow: .venv/.dev
	$(BIN)/ctxsim data fetch omw
	$(PYTEST) -m slow --junitxml build/slow-tests.xml

test-all: test-data test test-slow not-run

test-data: .venv/.dev
	$(PAPER_DATA) fetch

not-run: .venv/.dev
	@$(PAPER_DATA) not-run build/quick-tests.xml build/slow-tests.xml

# mypy cannot follow an editable install, so it sees the packages through links.
lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/typed/ctxsim
	for package in cli explorer indexer query; do ln -sfn ../../../$$package build/typed/ctxsim/$$package; done
	MYPYPATH=build/typed $(BIN)/mypy -p ctxsim.cli -p ctxsim.explorer -p ctxsim.indexer -p ctxsim.query

wheel-check: .venv/.dev
	.ci/check-install

bench: .venv/.bench
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.queries
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.corpus_scale
	$(BIN)/python -m benchmarks.keep
	$(BIN)/python -m benchmarks.explorer
	$(BIN)/python -m benchmarks.resampling
	$(BIN)/python -m benchmarks.serving

results: .venv/.core
	$(BIN)/ctxsim data fetch omw
	$(BIN)/python -m benchmarks.best
	$(BIN)/python -m benchmarks.short_sentences
	$(BIN)/python -m benchmarks.multilingual
	$(BIN)/python -m benchmarks.change
	$(BIN)/python -m benchmarks.null_change
	$(BIN)/python -m benchmarks.null_pairs
	$(BIN)/python -m benchmarks.all_words
	$(BIN)/python -m benchmarks.labels
	$(BIN)/python -m benchmarks.shares
	$(BIN)/python -m benchmarks.tagging
	$(BIN)/python -m benchmarks.results
	$(BIN)/python -m benchmarks.hitachi

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	touch $@

.venv/.%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[$*]'
	touch $@
