"""Looking for failures that nobody has reported."""
