"""DuckDB for the SQL runner: each line of input is a statement, each line of output its result, both as JSON."""

import json
import os
import sys
import warnings
from pathlib import Path

import duckdb

import sql_helpers

BUILT = Path(__file__).resolve().parents[2] / "build/release/tsv_strict.duckdb_extension"


# DuckDB advises `sql` for Arrow results, but that would bind each statement twice.
warnings.filterwarnings("ignore", "Arrow output on a DB-API result")


def show(text):
    """A cell as test files spell it. Text that could be mistaken for something else becomes a literal."""
    if text is None:
        return "NULL"
    if not text:
        return "(empty)"
    if text in ("NULL", "(empty)") or text != text.strip() or not text.isprintable():
        return repr(text)
    return text


def answer(connection, printer, sql):
    try:
        table = connection.execute(sql).to_arrow_table()
    except (duckdb.Error, OSError) as error:
        # Without the excerpt of the statement, in which an expected error could match its own SQL.
        return {"error": str(error).split("\n\nLINE ")[0]}
    if table is None or not table.num_columns:
        return {"table": {"columns": 0, "rows": []}}
    # A second database turns values into DuckDB's own text, so that the statement itself runs once, as written.
    numbered = table.rename_columns([f"c{i}" for i in range(table.num_columns)])
    rows = printer.from_arrow(numbered).project("COLUMNS(*)::VARCHAR").fetchall()
    return {"table": {"columns": table.num_columns, "rows": [[show(cell) for cell in row] for row in rows]}}


def serve(folder):
    extension = Path(os.environ.get("TSV_STRICT_EXTENSION") or BUILT).resolve()
    os.chdir(folder)
    config = {"allow_unsigned_extensions": True, "autoinstall_known_extensions": False}
    with duckdb.connect(config=config) as connection, duckdb.connect() as printer:
        for each in (connection, printer):
            # A progress bar would be drawn among the replies.
            each.execute("SET enable_progress_bar_print = false; SET TimeZone = 'UTC'")
        connection.load_extension(str(extension))
        sql_helpers.register(connection)
        for line in sys.stdin.buffer:
            print(json.dumps(answer(connection, printer, json.loads(line))), flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
