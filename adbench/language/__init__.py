"""The written-once language: its parser, operations and shape rules, and the plan they produce."""
