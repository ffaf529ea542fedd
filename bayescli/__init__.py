"""Bayes tables and predictive probabilities."""

__version__ = "0.1.0"
