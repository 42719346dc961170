"""Fine-tuning of an encoder's own weights on several corpora."""
