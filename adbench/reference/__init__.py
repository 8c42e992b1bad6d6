"""The right answer and its tolerance, worked out with no code of any framework."""
