"""What new code has to pass on its way into the library."""
