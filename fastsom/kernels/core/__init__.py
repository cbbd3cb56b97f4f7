"""What kernels are written with: compiler options, vectors, the register tile and threads."""
