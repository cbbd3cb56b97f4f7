"""The report: a map trained on a table, as a page to explore, with its figures, model and rows."""
