"""The kinds of stage. Each is a module with `check(stage, network)` and `fit(stage, lesson, start)`."""
