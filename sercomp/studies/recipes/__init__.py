"""Studies of the recommended recipes."""

PLAIN, ADAPTED, EVEN = "recommended", "recommended-adapted", "self-training"
#: The encoder that the recipes are also tried on, and its name in tables.
LARGER, LARGER_NAME = "openai/whisper-medium", "Whisper-medium"
