"""Tools for the example agents: functionz add examples/agents/tools.py"""


def multiply(a: int, b: int) -> int:
    """Multiply two whole numbers."""
    return a * b


def count_words(text: str) -> int:
    """Count the words in a text."""
    return len(text.split())
