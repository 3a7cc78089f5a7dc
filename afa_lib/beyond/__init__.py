"""What is not in the papers: our own methods, later baselines, and the ideas that they leave untried."""

from afa_lib import names

names.CELL_POLICIES["recommended"] = "beyond.value_of_information:Recommended"
names.PROBE_POLICIES["recommended"] = "beyond.shortlist:ShrunkShortlist"
names.PROBE_POLICIES["shortlist"] = "beyond.shortlist:Shortlist"
names.PROBE_POLICIES["least_seen"] = "beyond.least_seen:LeastSeen"
names.MODELS["shrunk"] = "beyond.shrinkage:SHRUNK"
names.DEFAULTS["model"] = "shrunk"
names.EARLIER_MEANINGS["recommended"] = "shortlist"
