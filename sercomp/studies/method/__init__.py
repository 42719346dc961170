"""Studies of the parts of the proposed method: its encoder, its fine-tuning and its search."""
