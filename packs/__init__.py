"""What ships in every library: built-in functions and prompts."""
