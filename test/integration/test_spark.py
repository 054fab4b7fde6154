import pytest
from pyspark.sql import SparkSession

import partitioned_table
import varied_table


@pytest.fixture(scope="module")
def spark():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        with SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate() as session:
            assert session.version.startswith("3.5.")
            yield session


# Spark has two Parquet readers, and each has its own decoders.
@pytest.mark.parametrize("vectorized", [True, False])
def test_default_output_reads_back_equal(spark, connection, tmp_path, vectorized):
    path, expected = varied_table.write_parquet(connection, tmp_path)
    spark.conf.set("spark.sql.parquet.enableVectorizedReader", vectorized)
    frame = spark.read.parquet(path)
    varied_table.assert_equal(dict(zip(frame.columns, zip(*frame.collect(), strict=True), strict=True)), expected)


def test_filters_find_their_rows_through_statistics_and_bloom_filters(spark, connection, tmp_path):
    path, expected = varied_table.write_parquet(connection, tmp_path)
    frame = spark.read.parquet(path)
    for name in ("rising", "any_decimal", "sorted_words", "doc_id", "body"):
        found = frame.where(frame[name] == expected[name][-7]).select("rising").collect()
        assert [row.rising for row in found] == [expected["rising"][-7]], name


@pytest.mark.parametrize("values", partitioned_table.KEYS.values(), ids=partitioned_table.KEYS)
def test_partitions_read_back_equal(spark, connection, values):
    folder, rows = partitioned_table.write(connection, values)
    assert sorted(map(tuple, spark.read.parquet(str(folder)).collect())) == rows
