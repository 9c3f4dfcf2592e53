"""The training loop, tuning, calibration and pruning."""
