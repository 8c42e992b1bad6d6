"""Shrink a failing script or computation while it fails in the same way."""
