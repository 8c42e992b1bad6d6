"""What `adbench check` costs on sound models of a million parameters, and of ten million.

python benchmarks/check_cost.py [NAME...]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq

MODELS = {
    "mlp": "parts.mlp(jax.nn.relu, (256, 512, 512, 512, 512, 164), batch=32)",
    "mlp-10x-wider": "parts.mlp(jax.nn.relu, (256, 1760, 1760, 1760, 1760, 164), batch=32)",
    "mlp-10x-deeper": "parts.mlp(jax.nn.relu, (256, *[512] * 38, 164), batch=32)",
    "transformer": "parts.transformer(width=144, depth=4, length=32)",
    "transformer-10x": "parts.transformer(width=456, depth=4, length=32)",
}
FILE = """import sys
import jax
sys.path.insert(0, {folder})
from check_models import parts
loss, *arguments = {model}
def inputs(): return tuple(arguments)
"""


def main(names: list[str]) -> None:
    for name in names or MODELS:
        with tempfile.TemporaryDirectory() as folder:
            text = FILE.format(folder=json.dumps(str(Path(__file__).parent)), model=MODELS[name])
            Path(folder, "model.py").write_text(text)
            command = [sys.executable, "-m", "adbench", "check", "model.py", "--timeout", "1800"]
            subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL)
            (row,) = pq.read_table(Path(folder, "adbench-results")).to_pylist()
        cost = (
            f"{row['cpu_s']:.0f} CPU s, {row['wall_s']:.0f} s, {row['peak_rss_bytes'] / 1e9:.1f} GB"
        )
        print(f"{name}: {cost}, {row['outcome']}: {row['message']}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
