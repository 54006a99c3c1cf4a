"""A package, so that its tests share one Chromium, whose event loop ends before any other test begins."""
