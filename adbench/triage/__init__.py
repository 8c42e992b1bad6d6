"""From one failure to a case, a smaller case, a release and a bug report."""
