"""Scripts that run in other products' environments. Each answers a line of JSON with a line of JSON."""
