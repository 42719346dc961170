"""The proposal's feature selection: its fitness, searches and pipelines."""
