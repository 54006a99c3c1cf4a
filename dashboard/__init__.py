"""The dashboard and the REST API: `app.py` puts them together."""
