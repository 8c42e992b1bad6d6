"""The case format: its keys, and how cases are found and loaded."""
