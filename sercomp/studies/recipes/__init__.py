"""Studies of the recommended recipes."""

PLAIN, ADAPTED, EVEN = "recommended", "recommended-adapted", "self-training"
