"""Building the book, and what its chapters use to show results."""

import warnings

# Libraries that draw progress bars ask a notebook for widgets, which no chapter needs.
warnings.filterwarnings("ignore", "IProgress not found")
