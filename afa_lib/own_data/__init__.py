"""Users' files: reading a table and its price list, and writing for a spreadsheet."""
