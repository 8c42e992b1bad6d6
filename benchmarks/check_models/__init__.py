"""Models for `benchmarks/check.py`. Each returns a loss and its arguments, all in float32."""
