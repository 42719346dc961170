"""The figures of single chapters."""
