"""Finding the stored function that answers a request."""
