"""What the frameworks that are used from Julia share."""
