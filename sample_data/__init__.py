"""Short texts written for this project, with model-labelled annotations."""
