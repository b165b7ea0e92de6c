"""Classifiers, clusters, rules and series."""
