"""Observing what a call finds in its inputs, for `registry.expectations` to compare with earlier calls."""
