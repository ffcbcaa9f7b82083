# One stratified split that keeps groups whole.
kind: holdout
test_share: 0.2
repeats: 1
