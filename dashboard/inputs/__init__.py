"""What a request brings: its query, a function's form, and files."""
