"""Reading Python source without running it: what a function needs, how it is called, and its own module."""
