# UNTRIED: this workflow passes actionlint, but has never run on GitHub. `make dist` has been run on x86-64 Linux only.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: dtolnay/rust-toolchain@stable
      - if: runner.os == 'Windows'
        run: choco install make --no-progress
      - run: make dist
      - name: Convert a file with the wheel, beside each DuckDB
        run: |
          for version in $(python scripts/versions.py | tr -d '\r'); do
            pip install "duckdb==$version" dist/*.whl
            tsv-strict convert examples/variants.tsv variants.parquet
          done
      - name: Keep one copy of the source
        if: matrix.os != 'ubuntu-latest'
        run: rm dist/*.tar.gz
      - uses: actions/upload-artifact@v5
        with:
          name: dist-${{ matrix.os }}
          path: dist/

  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY" --title "$GITHUB_REF_NAME"
        env:
          GH_TOKEN: ${{ github.token }}
