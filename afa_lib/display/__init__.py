"""What the notebooks show: plots, tree drawings, widgets and exercise checks."""
