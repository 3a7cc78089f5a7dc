"""Our own classifier, model and policies."""
