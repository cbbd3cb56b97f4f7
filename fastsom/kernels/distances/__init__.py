"""The metrics: exact distances between single points, and whole tables of them."""
