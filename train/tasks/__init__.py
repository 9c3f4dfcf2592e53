"""The training examples and the loss function of each engine."""
