"""The `tsv-strict` command."""
