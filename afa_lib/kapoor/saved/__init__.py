"""A classifier and a learner as JSON. docs/formats.md describes the files."""
