"""Jobs: planning them, running them, and resuming a sweep. Both front ends use this."""
