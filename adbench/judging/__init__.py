"""From an observation to an outcome, a signature and a verdict."""
