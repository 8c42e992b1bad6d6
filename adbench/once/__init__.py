"""Computations that are written once, lowered to each framework, and judged by a reference."""
