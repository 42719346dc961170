"""Building the book, and what its chapters use to show results."""
