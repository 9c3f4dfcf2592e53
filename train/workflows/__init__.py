"""Complete runs that turn documents into a model directory."""
