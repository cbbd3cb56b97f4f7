"""The kernels of RBF networks: the mixture, the bases and the factorization."""
