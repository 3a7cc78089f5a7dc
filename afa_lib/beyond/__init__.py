"""What is not in the papers: our own methods, later baselines, and the ideas that they leave untried."""
