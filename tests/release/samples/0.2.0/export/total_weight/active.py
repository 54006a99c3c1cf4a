def total_weight(path: str):
    return sum(row['weight'] for row in read_table(path))
