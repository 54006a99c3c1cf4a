"""The dashboard and the REST API. `app.py` puts them together, and the routes are in `pages` and `api`.

A request passes `guards`, has its `inputs` read, and works on `functions` or `runs`. Then `showing` makes a
page of that, or of its `results`, with the `templates`.
"""
