"""The REST API. `openapi.yml` is its contract, and checks the bodies that come in."""
