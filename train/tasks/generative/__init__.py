"""The training examples and loss of the generative engine."""
