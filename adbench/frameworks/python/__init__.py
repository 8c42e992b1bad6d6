"""What the frameworks that are used from Python share."""
