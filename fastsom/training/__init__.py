"""The training loops, in Python, over the kernels."""
