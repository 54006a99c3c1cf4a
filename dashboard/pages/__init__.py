"""The dashboard's pages: a module for each, with its template under `templates/`."""
