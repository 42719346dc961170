"""Readers of the corpora that anyone can get."""
