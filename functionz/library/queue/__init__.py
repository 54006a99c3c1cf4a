"""A library that a team shares: its queue and workers, and moving and watching it."""
