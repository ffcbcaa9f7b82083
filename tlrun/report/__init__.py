"""Tables, statistics and figures, from saved predictions alone."""
