"""A case as one file that needs no adbench: a script, or a bug report around it."""
