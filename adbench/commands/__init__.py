"""The body of each command. `cli` imports one only when it is called, to start quickly."""
