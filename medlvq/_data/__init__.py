"""What is known of the objects beside their values: ids, labels and folds."""
