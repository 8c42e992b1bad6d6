"""What a results folder says, and the ways to show it."""
