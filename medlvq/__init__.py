"""Prototype classifiers for objects known only by how alike they are."""

__version__ = "0.1.0"
