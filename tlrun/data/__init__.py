"""From the user's files to checked samples and their folds."""
