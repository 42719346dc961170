"""Corpora as tables, one row a clip."""
