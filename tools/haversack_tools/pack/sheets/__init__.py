"""Gives a spreadsheet's rows their meaning: headers, columns, and the spellings in cells."""
