"""A bounded active classifier as text and as a picture."""
