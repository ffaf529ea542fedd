"""Models with predictors."""
