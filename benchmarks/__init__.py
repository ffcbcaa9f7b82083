"""Times and scores tlrun beside baselines, on data that the user supplies."""
