"""What kernels are made of.

To write one, read `jit`, `vec`, `lanes` and `threads`. `numbers`, `atomics`, `internals`, `kernel_cache` and `sources`
are the machinery beneath them.
"""
