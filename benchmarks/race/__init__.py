"""The race: fastsom beside other libraries, in one run. `python -m benchmarks.race` starts it."""
