"""Neural network components that the engines share."""
