"""Code that runs inside the environment under test, on Python 3.9 or later.

It may use the standard library, NumPy and the framework, and imports nothing of the host.
"""
