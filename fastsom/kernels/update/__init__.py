"""Moving the units: neighbourhoods, the batch sums and their smoothing, and the online step."""
