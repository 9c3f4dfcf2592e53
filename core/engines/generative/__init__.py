"""The generative engine: T5 writes linearized events, constrained by a grammar and a trie of the input."""
