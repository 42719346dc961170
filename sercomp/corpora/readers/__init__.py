"""Readers of the known corpora, by where their labels are. Each yields a row for every clip under a folder."""
