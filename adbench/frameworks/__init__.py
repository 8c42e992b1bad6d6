"""The AD frameworks under test, and the programming languages that they are used from.

`python/` and `julia/` hold what the frameworks of one language share. Every other folder, or
single file, that defines `FRAMEWORK` is a framework, and `registry` finds it by itself.
"""
