"""The case repository: checked extractions and past mistakes, to learn from."""
