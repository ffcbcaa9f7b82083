"""A run's model on disk: writing it, opening it, and reading new data for it."""
