import pyarrow.parquet as pq

from adbench import locations
from adbench.cases.discovery import corpus_outline
from adbench.catalogue.table import cases_table


def test_the_published_table_is_of_the_cases_as_they_stand():
    stored = pq.read_table(locations.CASES_TABLE).to_pylist()
    assert stored == cases_table(corpus_outline()).to_pylist(), "run scripts/cases_table.py"
