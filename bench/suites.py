"""What is timed."""

from dataclasses import dataclass

from inputs import Input

PEERS = ("duckdb", "polars", "pyarrow")
HEADLINE_TABLES = ("variants", "counts", "tpm", "filings", "events")
OTHER_TABLES = ("decimals", "genotypes", "documents", "narrow", "sparse", "wide")
JOBS = ("describe", "query", "load", "convert", "sorted", "direct")
# The peers have no such jobs, so ours stands beside their nearest.
PEERS_JOB = {"direct": "convert", "profile": "load"}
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
    input: Input
    job: str
    peers: tuple[str, ...] = PEERS
    codec: str = "zstd"
    level: int | None = 9
    threads: int | None = None

    @property
    def key(self) -> str:
        """The column that `query` reads and `sorted` sorts on."""
        return KEYS.get(self.input.table, "S0001")

    @property
    def label(self) -> str:
        codec = "" if (self.codec, self.level) == ("zstd", 9) else f", to {self.codec} {self.level or ''}".rstrip()
        return f"{self.input}{codec}" + (", 1 thread" if self.threads == 1 else "")


def features() -> list[Case]:
    filings, jobs = Input("filings"), ("query", "load", "convert")
    forms = [Input("filings", form) for form in ("plain", "quoted", "gzip", "bgzip", "zstd", "parts")]
    return [
        *(Case(source, job) for source in [*forms, Input("variants", megabytes=0.001)] for job in jobs),
        *(Case(filings, job, threads=1) for job in jobs),
        Case(filings, "convert", codec="snappy", level=None),
        Case(filings, "convert", level=1),
        *(Case(Input(table), job) for table in ("variants", "filings") for job in ("from_text", "profile")),
    ]


SUITES = {
    "headline": [Case(Input(table), job) for table in HEADLINE_TABLES for job in JOBS],
    "shapes": [Case(Input(table), job) for table in OTHER_TABLES for job in JOBS],
    "features": features(),
    "memory": [
        Case(Input(table, megabytes=megabytes), job, peers=())
        for table in HEADLINE_TABLES
        for megabytes in (100, 1000)
        for job in ("default_copy", "default_direct")
    ],
    "storing": [
        Case(Input(table), "load", peers=("duckdb_from_arrow",))
        for table in (*HEADLINE_TABLES, "genotypes", "documents")
    ],
    "back_to_back": [
        Case(Input(table), job, peers=("pyarrow",)) for table in HEADLINE_TABLES for job in ("query", "load")
    ],
    "samplers": [
        Case(Input(table), job, peers=(peer,))
        for peer in ("duckdb_sampled", "clickhouse")
        for table in HEADLINE_TABLES
        for job in ("query", "load", "convert")
    ],
}
