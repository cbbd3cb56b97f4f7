"""The exact winner search. docs/search.md explains how its parts fit together."""
