"""A user's word on an answer, and the repair that follows."""
