"""The suites that follow fastsom from commit to commit. Both run the cases in `cases.py`."""
