"""What a run gave: in parts, a page at a time, and as downloads."""
