"""Ask once: functionz writes, tests and stores a function. Ask again: it runs that function, sandboxed."""
