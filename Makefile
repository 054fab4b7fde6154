# Needs Rust, a C compiler and Python 3.11 or later. Everything else goes into $(VENV).

ifeq ($(OS),Windows_NT)
PYTHON ?= python
VENV_BIN := Scripts
else
PYTHON ?= python3
VENV_BIN := bin
endif

# DuckDB's CI shares the checkout between a container and its host, which cannot share an environment.
ifeq ($(LINUX_CI_IN_DOCKER),1)
VENV := build/venv
SKIP_TESTS := 1
endif
VENV ?= .venv
PY := $(VENV)/$(VENV_BIN)/python

# The tests build the release first, unless TSV_STRICT_EXTENSION names a file to use.
EXTENSION := $(if $(TSV_STRICT_EXTENSION),,release)
CARGO_PACKAGES := $(wildcard Cargo.toml test/runner/Cargo.toml fuzz/Cargo.toml)

# The path reaches the demo through the environment, so neither make nor the shell interprets it.
TSV ?= examples/variants.tsv
override TSV := $(value TSV)
export TSV

.NOTPARALLEL:
.PHONY: all release debug profiling demo wheel bench clean lint format
.PHONY: test test-rust test-sql test-python test-integration
.PHONY: configure configure_ci set_duckdb_version set_duckdb_tag test_debug test_release

all: release

release debug profiling: $(VENV)/installed
	$(PY) scripts/build_extension.py $@

demo: $(EXTENSION) $(VENV)/installed
	@$(PY) examples/demo.py "$$TSV" build/demo

wheel: $(VENV)/installed
	$(PY) -m pip wheel --no-deps --wheel-dir build/wheel .

bench: $(EXTENSION) $(VENV)/installed-bench
	$(PY) bench/run.py $(BENCH_ARGS)

clean:
	rm -rf build python/tsv_strict/*.duckdb_extension
	for package in $(CARGO_PACKAGES); do cargo clean --manifest-path $$package || exit; done

# Tests

test: test-rust test-sql test-python

test-rust:
	cargo test --locked

test-sql: $(EXTENSION) $(VENV)/installed-test
	TSV_STRICT_PYTHON=$(PY) cargo run --locked --quiet --manifest-path test/runner/Cargo.toml -- $(TOPIC)

test-python: $(EXTENSION) $(VENV)/installed-test
	$(PY) -m pytest test/python $(PYTEST_ARGS)

# Also needs git, and Java 8, 11 or 17 for Spark.
test-integration: $(EXTENSION) $(VENV)/installed-integration
	$(PY) -m pytest test/integration $(PYTEST_ARGS)

# Style

lint: $(VENV)/installed-lint
	for package in $(CARGO_PACKAGES); do \
		cargo fmt --manifest-path $$package --check && \
		cargo clippy --manifest-path $$package --all-targets -- --deny warnings || exit; \
	done
	$(PY) -m ruff check
	$(PY) -m ruff format --check
	$(PY) -m mypy $(wildcard python scripts bench)

format: $(VENV)/installed-lint
	for package in $(CARGO_PACKAGES); do cargo fmt --manifest-path $$package || exit; done
	$(PY) -m ruff check --fix-only
	$(PY) -m ruff format

# The targets that DuckDB's community CI calls, with `debug` and `release`

configure configure_ci: $(VENV)/installed

# There is nothing to set, as Cargo.toml decides. Fail early if the CI wants a build for another DuckDB.
set_duckdb_version set_duckdb_tag:
	@ours="v$$($(PYTHON) scripts/versions.py)"; wanted="$${DUCKDB_TAG:-$${DUCKDB_GIT_VERSION:-$$ours}}"; \
	test "$$wanted" = "$$ours" || { echo "tsv_strict builds for DuckDB $$ours only, not $$wanted" >&2; exit 1; }

test_debug test_release: test_%:
ifneq ($(SKIP_TESTS),1)
	$(MAKE) test-sql TSV_STRICT_EXTENSION=build/$*/tsv_strict.duckdb_extension
endif

# The environment: this package, editable, with the matching DuckDB; then one dependency group at a time

$(VENV)/installed: pyproject.toml Cargo.toml
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('Needs Python 3.11 or later: make PYTHON=...')"
	$(PYTHON) -m venv $(VENV)
	$(PY) -m pip install --quiet "pip>=25.1"
	$(PY) -m pip install --quiet --editable .
	@touch $@

$(VENV)/installed-%: $(VENV)/installed
	$(PY) -m pip install --quiet --group $*
	@touch $@
