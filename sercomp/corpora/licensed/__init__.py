"""Readers of the corpora that need a licence."""
