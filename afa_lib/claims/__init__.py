"""Each statement of the two papers, the rule that judges it, and the readings that the papers leave open."""
