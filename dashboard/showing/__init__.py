"""From values to HTML, escaped and masked."""
