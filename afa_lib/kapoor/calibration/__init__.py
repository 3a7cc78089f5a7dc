"""Probabilities that can be believed. This is ours, and the paper's figures do not use it."""
