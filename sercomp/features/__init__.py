"""From speech to pooled feature vectors: encoders, the cache and the feature pack."""
