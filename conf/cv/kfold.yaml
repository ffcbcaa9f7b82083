# Stratified K-fold cross-validation that keeps groups whole.
kind: kfold
folds: 5
repeats: 1
