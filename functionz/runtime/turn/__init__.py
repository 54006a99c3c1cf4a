"""The one tool loop. Every agent, session and kernel node is a turn."""
