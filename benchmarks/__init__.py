"""Speed and quality, each as a figure measured beside its baseline in one run."""
