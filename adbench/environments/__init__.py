"""Environments under test: how they are named, built, cached and described."""
