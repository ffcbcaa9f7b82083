"""From what the user typed to checked, typed configurations. Nothing here is slow to import."""
