"""From the values in a user's table to the domains that the paper's model counts in."""
