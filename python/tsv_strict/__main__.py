from tsv_strict.cli.commands import main

main(prog_name="tsv-strict")
