"""Training the engines."""
