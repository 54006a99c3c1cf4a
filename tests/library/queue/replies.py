"""What a model might write for a file of prices."""

from tests.builder.replies import block

TOTAL = block(
    '''
def total_price(path: str) -> float:
    """Add up the prices."""
    return sum(row["price"] for row in read_table(path))
''',
    "total_price('sales.csv')",
)
