"""The registry: names, their versions, and running what they stand for."""
