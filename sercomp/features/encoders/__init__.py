"""The encoders, a module per family."""
