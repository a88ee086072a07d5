import functools
import math

import jax
import jax.numpy as jnp
import numba
import numpy as np
from programs.regimes import EXPOSURES, FEE, MEANS, RETURNS, SPREADS, TRANSITION


def trade(returns):
    belief, exposure, wealth, likelihood = np.ones(3) / 3, 0.0, 0.0, 0.0
    history = np.empty(len(returns) + 1)
    for day, change in enumerate(returns):
        density = np.exp(-0.5 * ((change - MEANS) / SPREADS) ** 2) / (SPREADS * math.sqrt(2 * math.pi))
        joint = (belief @ TRANSITION) * density
        evidence = joint.sum()
        belief = joint / evidence
        wealth += math.log1p(exposure * change)
        if belief.max() > 0.7:
            wanted = EXPOSURES[belief.argmax()]
            wealth, exposure = wealth - FEE * abs(wanted - exposure), wanted
        likelihood += math.log(evidence)
        history[day] = wealth
    history[-1] = likelihood
    return history


@jax.jit
def trade_in_jax(returns):
    def day(book, change):
        belief, exposure, wealth, likelihood = book
        joint = (belief @ TRANSITION) * jax.scipy.stats.norm.pdf(change, MEANS, SPREADS)
        belief = joint / joint.sum()
        wanted = jnp.where(belief.max() > 0.7, jnp.asarray(EXPOSURES)[belief.argmax()], exposure)
        wealth += jnp.log1p(exposure * change) - FEE * abs(wanted - exposure)
        return (belief, wanted, wealth, likelihood + jnp.log(joint.sum())), wealth

    book, history = jax.lax.scan(day, (jnp.ones(3) / 3, 0.0, 0.0, 0.0), returns)
    return jnp.append(history, book[-1])


with_numpy, with_numba, with_jax = (functools.partial(f, RETURNS) for f in (trade, numba.njit(trade), trade_in_jax))
