"""The sampler for many rows, where the labels would constrain the atoms, their masses and v² too tightly.

It sums the labels out (see `heavy_atoms`), runs on a few quadrature nodes that approximate the rows, and
accepts or rejects the result with all the rows. The bins therefore affect its efficiency, but not its target.
The entry point is `transition.py`.
"""
