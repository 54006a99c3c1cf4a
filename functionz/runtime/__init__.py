"""The constructs that terms are composed of, and the one tool loop."""
