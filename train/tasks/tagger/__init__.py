"""The training examples and loss of the tagger."""
