"""What kernels are made of: compilation, vector maths, vector instructions and threads."""
