"""Studies of the baselines and of the companion papers' methods."""
