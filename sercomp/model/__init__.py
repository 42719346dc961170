"""Trained models: fit and calibrate one, keep it in a folder, and name the emotion in new recordings."""
