# Every target sets up its own environment in .venv, from Python, Git and make.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python

.PHONY: demo test test-fast test-faults test-matrix lint bench

demo: .venv/.base
	rm -rf build/demo && mkdir -p build/demo
	cp -R components build/demo/jobs
	cd build/demo/jobs && git init --quiet && git add . && \
	  git -c user.name=Demo -c user.email=demo@example.com -c commit.gpgsign=false \
	    commit --quiet --no-verify --message "Add the samples" && git -c tag.gpgsign=false tag v1
	$(BIN)/howdah run wordcount/count --repo build/demo/jobs --ref v1 -i LICENSE -o build/demo/out
	@echo "The commonest words in LICENSE:"
	@cat build/demo/out/part-* | sort -k2,2nr | sed -n 1,5p

test: .venv/.dev
	$(BIN)/pytest -m "not (faults or matrix)"

test-fast: .venv/.dev
	$(BIN)/pytest -m "not (slow or cluster or faults or matrix)"

test-faults: .venv/.dev
	$(BIN)/pytest -m faults

test-matrix: .venv/.dev
	$(BIN)/pytest -m matrix

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# For instance: make bench SUITES="yarn --rounds 1"
bench: .venv/.bench
	$(BIN)/python -m tests.benchmarks $(SUITES)

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/.base: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable .
	touch $@

.venv/.dev: pyproject.toml tests/prerequisites.sh | $(BIN)/uv
	tests/prerequisites.sh
	$(INSTALL) --editable . --requirements pyproject.toml --all-extras --group dev
	touch $@

.venv/.bench: .venv/.dev
	$(INSTALL) --group bench
	touch $@
