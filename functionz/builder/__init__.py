"""From a request to an answer: reuse a function, or write, check and register one. Start at `ask.py`."""
