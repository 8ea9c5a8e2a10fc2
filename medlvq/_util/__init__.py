"""Helpers that know nothing of classifiers."""
