"""Folds, search, metrics and reports."""
