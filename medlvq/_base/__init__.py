"""What the estimators share: their public methods, and the steps around a search."""
