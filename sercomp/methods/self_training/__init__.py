"""Self-training on an unlabelled target, and the validation on the sources that decides when it is safe."""
