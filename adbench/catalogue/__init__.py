"""What the cases are about: their operations, a search over them, and which resemble a failure."""
