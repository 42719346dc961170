"""The protocol: scenarios, guards against leaks, scores and statistics."""
