"""A user's own corpus: a manifest, a folder of emotions or an audformat database."""
