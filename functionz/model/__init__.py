"""Models: one client for every provider, the embedded model, and a scripted one for tests."""
