"""What the estimators share: reading input, serving from prototypes, and choosing candidates."""
