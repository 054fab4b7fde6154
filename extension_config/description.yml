# The entry for duckdb/community-extensions, which has not been submitted. Whoever submits it fills in
# `maintainers` (GitHub handles), `repo.github` (owner/name) and `repo.ref` (the commit to build).
extension:
  name: tsv_strict
  description: Turns TSV into Parquet and types each column from every cell
  version: 0.2.1
  language: Rust
  build: cargo
  license: MIT
  # The extension runs threads of its own, and is built only with the standard toolchain of each system.
  excluded_platforms: "wasm_mvp;wasm_eh;wasm_threads;windows_amd64_mingw;windows_amd64_rtools;linux_amd64_musl;linux_arm64_musl"
  requires_toolchains: "rust;python3"
  maintainers: []

repo:
  github: ""
  ref: ""

docs:
  hello_world: |
    COPY (FROM (VALUES ('007', '1'), ('12', '0.5')) AS t(id, score)) TO 'scores.tsv' (DELIMITER '\t');
    DESCRIBE FROM read_tsv_strict('scores.tsv');
    COPY (FROM read_tsv_strict('scores.tsv')) TO 'scores.parquet' (FORMAT tsv_strict_parquet);
  extended_description: |
    `read_tsv_strict` types each column from every cell, never from a sample. No cell is dropped or nulled to
    make it fit, no leading zero is lost, and no whole number is rounded. Where a file has two readings, the error
    names both and the option that chooses.

    `COPY ... (FORMAT tsv_strict_parquet)` types any query's result by the same rule and writes Parquet.
    `tsv_strict_profile` says why each column has its type, and `tsv_strict_convert` goes from file to file in one call.
