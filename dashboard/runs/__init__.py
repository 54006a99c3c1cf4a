"""Starting runs, following them, and starting them again."""
