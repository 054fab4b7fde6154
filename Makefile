# Needs Rust, a C compiler and Python 3.11 or later. Everything else goes into $(VENV).

# On some systems, such as manylinux, `python3` is too old and a newer one stands beside it.
ifndef PYTHON
PYTHON := $(shell for name in python3 python python3.14 python3.13 python3.12 python3.11; do \
	$$name -c 'import tomllib' 2>/dev/null && echo $$name && break; done)
endif
DUCKDB_VERSIONS := $(if $(PYTHON),$(shell $(PYTHON) scripts/versions.py))
ifeq ($(DUCKDB_VERSIONS),)
$(error Needs Python 3.11 or later: make PYTHON=...)
endif
NEWEST_DUCKDB := $(lastword $(DUCKDB_VERSIONS))

# The DuckDB to build for and test with: DUCKDB=2.0.0, or what set_duckdb_version has recorded, or the newest.
DUCKDB := $(or $(shell cat build/duckdb_version 2>/dev/null),$(NEWEST_DUCKDB))

VENV_BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)

# DuckDB's CI shares the checkout between a container and its host, which cannot share an environment.
ifeq ($(LINUX_CI_IN_DOCKER),1)
VENV := build/venv
SKIP_TESTS := 1
endif
VENV ?= .venv
PY := $(VENV)/$(VENV_BIN)/python
WITH_DUCKDB := $(VENV)/duckdb-$(DUCKDB)

# The tests build the release first, unless TSV_STRICT_EXTENSION names a file to use.
EXTENSION := $(if $(TSV_STRICT_EXTENSION),$(WITH_DUCKDB),release)
CARGO_PACKAGES := $(wildcard Cargo.toml test/runner/Cargo.toml fuzz/Cargo.toml)

# The path reaches the demo through the environment, so neither make nor the shell interprets it.
TSV ?= examples/variants.tsv
override TSV := $(value TSV)
export TSV

.NOTPARALLEL:
.PHONY: all release debug profiling repository demo wheel dist bench clean lint format
.PHONY: test test-rust test-sql test-sql-older test-python test-integration test-cross
.PHONY: configure configure_ci set_duckdb_version set_duckdb_tag test_debug test_release

all: release

release debug profiling: $(WITH_DUCKDB)
	$(PY) scripts/build_extension.py $@ $(DUCKDB)

# build/release/repository, with every listed version. The last to be built is the one that the tests load.
repository: $(WITH_DUCKDB)
	$(PY) scripts/build_extension.py release $(filter-out $(DUCKDB),$(DUCKDB_VERSIONS)) $(DUCKDB)

demo: $(EXTENSION)
	@$(PY) examples/demo.py "$$TSV" build/demo

wheel: $(VENV)/installed
	$(PY) -m pip wheel --no-deps --wheel-dir build/wheel .

dist: $(VENV)/installed-dist
	$(PY) scripts/dist.py

bench: $(EXTENSION) $(VENV)/installed-bench
	$(PY) bench/run.py $(BENCH_ARGS)

clean:
	rm -rf build dist python/.duckdb_extensions
	for package in $(CARGO_PACKAGES); do cargo clean --manifest-path $$package || exit; done

# Tests

test: test-rust test-sql test-python

test-rust:
	cargo test --locked

test-sql: $(EXTENSION) $(VENV)/installed-test
	TSV_STRICT_PYTHON=$(PY) cargo run --locked --quiet --manifest-path test/runner/Cargo.toml -- $(TOPIC)

test-sql-older:
	for version in $(filter-out $(NEWEST_DUCKDB),$(DUCKDB_VERSIONS)); do $(MAKE) test-sql DUCKDB=$$version || exit; done

test-python: $(EXTENSION) $(VENV)/installed-test
	$(PY) -m pytest test/python $(PYTEST_ARGS)

# Also needs git, Node with npm, and Java 8, 11 or 17 for Spark.
test-integration: $(if $(TSV_STRICT_EXTENSION),$(WITH_DUCKDB),repository) $(VENV)/installed-integration
	$(PY) -m pytest test/integration $(PYTEST_ARGS)

# docs/install.md lists what this needs.
test-cross:
	$(PYTHON) scripts/cross.py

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

configure configure_ci: $(WITH_DUCKDB)

# In a file, because only some of the CI's later steps are told the version.
set_duckdb_version set_duckdb_tag:
	@version=$$($(PYTHON) scripts/versions.py "$${DUCKDB_TAG:-$${DUCKDB_GIT_VERSION:-$(DUCKDB)}}") && \
	mkdir -p build && echo $$version > build/duckdb_version

test_debug test_release: test_%:
ifneq ($(SKIP_TESTS),1)
	$(MAKE) test-sql TSV_STRICT_EXTENSION=build/$*/tsv_strict.duckdb_extension
endif

# The environment: this package, editable; the DuckDB in use; then one dependency group at a time

$(VENV)/installed: pyproject.toml scripts/versions.py
	$(PYTHON) -m venv $(VENV)
	$(PY) -m pip install --quiet "pip>=25.1"
	$(PY) -m pip install --quiet --editable .
	@touch $@

$(WITH_DUCKDB): $(VENV)/installed
	@$(PY) scripts/versions.py $(DUCKDB) >/dev/null
	@rm -f $(VENV)/duckdb-*
	$(PY) -m pip install --quiet duckdb==$(DUCKDB)
	@touch $@

$(VENV)/installed-%: $(VENV)/installed
	$(PY) -m pip install --quiet --group $*
	@touch $@
