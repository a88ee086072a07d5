"""Each program for NumPy, for Numba with the whole loop compiled, and for JAX under `jit`.

Where NumPy's natural form is a loop of small operations, Numba compiles that very source. Where it is vectorised, Numba
gets the loop over items that its users would write.
"""

import jax

jax.config.update("jax_enable_x64", True)
