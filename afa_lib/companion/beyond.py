"""What only the notebooks beyond the papers use."""
