"""One module for each command. Slow imports are inside the command functions, so that --help is fast."""
