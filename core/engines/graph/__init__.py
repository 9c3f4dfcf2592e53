"""The graph engine: one encoder predicts triggers, argument edges and their grouping into events."""
