"""The training examples and loss of the graph engine."""
