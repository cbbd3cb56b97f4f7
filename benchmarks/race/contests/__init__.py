"""Every module here is found by name and adds its `CONTESTS` to the race.

Import a raced library inside `Entrant.prepare` only: it may be missing, and it must stay out of
the other entrants' processes.
"""
