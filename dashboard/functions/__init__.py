"""Finding, saving and drawing the library's records."""
