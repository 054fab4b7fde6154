"""What is timed. Each suite is one table of docs/performance.md, but for those in EXTRA."""

from dataclasses import dataclass, field, replace

from inputs import Input

# The likeliest to be fastest comes first, as the others are stopped once they are clearly slower.
PEERS = ("pyarrow", "polars", "duckdb")
TYPICAL = ("variants", "counts", "tpm", "filings", "events")
OTHER_SHAPES = ("decimals", "codes", "genotypes", "documents", "narrow", "sparse", "wide")
KEYS = {
    "variants": "rsid",
    "filings": "ORG_EIN",
    "events": "event_id",
    "decimals": "x1",
    "documents": "title",
    "narrow": "depth",
}


@dataclass(frozen=True)
class Case:
    """One cell of a table."""

    input: Input
    job: str
    """A job that engines.py knows, or our own SQL, with {path}, {out} and {reference} in it."""
    column: str
    row: str = ""
    peers: tuple[str, ...] = PEERS
    baseline: "Case | None" = None
    """Another job of ours, in the place of peers."""
    level: int | None = None
    """Of zstd, in row groups of 50,000. With none, every writer is left on its defaults."""
    compares_size: bool = False
    settings: dict[str, str | int] = field(default_factory=dict)
    probe: str | None = None
    """A measure of probes.py."""

    @property
    def key(self) -> str:
        """The column that `query` reads and `sorted` sorts on."""
        return KEYS.get(self.input.table, "S0001")

    @property
    def label(self) -> str:
        return self.row or str(self.input)


def defaults() -> list[Case]:
    return [
        case
        for table in TYPICAL
        for case in (
            Case(Input(table), "convert", "COPY", compares_size=True),
            Case(Input(table), "direct", "tsv_strict_convert"),
            Case(Input(table, "gzip", 500), "convert", "COPY, 500 MB under gzip", row=table),
        )
    ]


def second_time() -> list[Case]:
    sources = [Input("variants", megabytes=1000), Input("variants", "gzip", 500)]
    return [Case(source, "limit_again", "LIMIT 5", peers=("duckdb_sampled",)) for source in sources]


def shapes() -> list[Case]:
    jobs = {"convert": "COPY", "load": "load"}
    return [Case(Input(table), job, column) for table in OTHER_SHAPES for job, column in jobs.items()]


def serial_share() -> list[Case]:
    sources = [*map(Input, TYPICAL), Input("variants", "gzip")]
    return [
        Case(source, job, column, peers=(), settings={"threads": 16}, probe="busiest_thread")
        for source in sources
        for job, column in {"convert": "COPY", "direct": "tsv_strict_convert"}.items()
    ]


def s3() -> list[Case]:
    sources = [Input("variants"), Input("variants", "gzip", 500)]
    return [Case(source, "convert", "fetched, over the file's size", peers=(), probe="s3") for source in sources]


def memory() -> list[Case]:
    def limited(row: str, source: Input, job: str, *limits: str) -> list[Case]:
        return [
            Case(source, job, limit or "default", row, peers=(), settings={"memory_limit": limit} if limit else {})
            for limit in limits
        ]

    variants = Input("variants", megabytes=1000)
    digits = Input("digits", megabytes=600)
    sort = "FROM tsv_strict_convert({path}, {out}, sort_key := 'S0001')"
    partition = (
        "COPY (SELECT *, pos % 25 AS part FROM read_tsv_strict({path})) TO {out} "
        "(FORMAT tsv_strict_parquet, PARTITION_BY part, SORT_KEY 'rsid', INFER false)"
    )
    many_threads = Case(variants, "convert", "default", "the same at `threads = 64`", peers=(), probe="threads")
    return [
        *limited("variants, 1 GB, COPY", variants, "convert", ""),
        replace(many_threads, settings={"threads": 64}),
        replace(many_threads, column="256MB", settings={"threads": 64, "memory_limit": "256MB"}),
        *limited("the same into 25 sorted partitions", variants, partition, "256MB"),
        *limited("50,000 columns, 600 MB", digits, "direct", "", "100MB"),
        *limited("the same, sorted", digits, sort, "", "100MB"),
        *limited("50,000 columns, 1.4 GB", Input("digits", megabytes=1400), "direct", "", "100MB"),
    ]


def options() -> list[Case]:
    def beside(row: str, source: Input, job: str, baseline: Case) -> Case:
        return Case(source, job, "time, over the plain job's", row, peers=(), baseline=baseline)

    def read(row: str, source: Input, given: str, plain: Input | None = None) -> Case:
        job = f"CREATE TABLE t AS FROM read_tsv_strict({{path}}, {given})"
        return beside(f"load with {row}", source, job, Case(plain or source, "load", ""))

    def convert(row: str, given: str, plain: str = "") -> Case:
        call = "FROM tsv_strict_convert({path}, {out}%s)"
        return beside(f"conversion with {row}", variants, call % f", {given}", Case(variants, call % plain, ""))

    variants = Input("variants")
    damaged = Input("variants", "damaged")
    months = Input("variants", "months")
    check = "FROM tsv_strict_check({path})"
    verify = "FROM tsv_strict_verify({path}, {reference})"
    return [
        beside("tsv_strict_check, beside describe", damaged, check, Case(variants, "describe", "")),
        read("`max_rejects`", damaged, "max_rejects := 5", variants),
        read("`union_by_name`", Input("variants", "drifting"), "union_by_name := true", months),
        read("`hive_partitioning` and `rename`", months, "hive_partitioning := true, rename := {'n': 'size'}"),
        read("`schema_of`", variants, "schema_of := {reference}"),
        read("`'*'` pinned to DOUBLE", Input("tpm"), "types := {'*': 'DOUBLE', 'gene_id': 'VARCHAR'}"),
        read("`'*'` pinned to FLOAT", Input("tpm"), "types := {'*': 'FLOAT', 'gene_id': 'VARCHAR'}"),
        read("`thousands` for one column", Input("variants", "grouped"), "thousands := {'n': ','}", variants),
        read("`big_integers`", Input("filings"), "big_integers := true"),
        convert("`partition_by`", "partition_by := 'chrom'"),
        convert("a `DESC` key, beside `ASC`", "sort_key := 'p DESC'", ", sort_key := 'p'"),
        beside("tsv_strict_verify, beside the conversion", variants, verify, Case(variants, "direct", "")),
    ]


def formats() -> list[Case]:
    sources = [Input("filings", form) for form in ("quoted", "gzip", "bgzip", "zstd", "parts")]
    jobs = ("query", "load", "convert")
    return [
        *(Case(source, job, job) for source in [*sources, Input("variants", megabytes=0.001)] for job in jobs),
        *(Case(Input("filings"), job, job, "filings, 1 thread", settings={"threads": 1}) for job in jobs),
        *(Case(Input(table), job, job) for table in ("variants", "filings") for job in ("from_text", "profile")),
    ]


def samplers() -> list[Case]:
    return [
        Case(Input(table), job, job, f"{table}, against {peer}", peers=(peer,), level=9)
        for peer in ("duckdb_sampled", "clickhouse")
        for table in TYPICAL
        for job in ("query", "load", "convert")
    ]


PUBLISHED = {
    "defaults": defaults(),
    "level9": [
        Case(Input(table), job, f"{job}, zstd 9", level=9, compares_size=job == "convert")
        for table in TYPICAL
        for job in ("convert", "direct", "sorted")
    ],
    "reading": [Case(Input(table), job, job) for table in TYPICAL for job in ("describe", "query", "load")],
    "second_time": second_time(),
    "shapes": shapes(),
    "serial_share": serial_share(),
    "s3": s3(),
    "memory": memory(),
    "options": options(),
}
EXTRA = {"formats": formats(), "samplers": samplers()}
# These get a row of means, and make the README's chart.
CHARTED = ("defaults", "level9", "reading")
