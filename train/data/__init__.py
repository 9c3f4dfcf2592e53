"""Selection and splitting of training documents."""
