"""The dataset: its rows, and how they are written, read and compacted."""
