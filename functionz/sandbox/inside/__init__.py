"""What runs in the sandbox's own processes. Every import here makes each fork dearer: keep them few."""
