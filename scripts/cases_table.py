"""Remake corpus/cases.parquet from the cases as they stand: python scripts/cases_table.py"""

import pyarrow.parquet as pq

from adbench import locations
from adbench.cases.discovery import corpus_outline
from adbench.catalogue.table import cases_table
from adbench.files import replacing

table = cases_table(corpus_outline())
with replacing(locations.CASES_TABLE) as file:
    pq.write_table(table, file, compression="zstd")
print(f"Wrote {len(table)} cases to {locations.CASES_TABLE}")
