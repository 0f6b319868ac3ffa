"""NumPyro's NUTS on a Dirichlet process mixture: truncated stick-breaking, labels summed out.

Its time leaves out compiling and warm-up.
"""

import json
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions
from numpyro.diagnostics import effective_sample_size

COMPONENT_COUNT, SAMPLE_COUNT = 20, 1_000


def model(points: jax.Array) -> None:
    concentration = numpyro.sample("concentration", distributions.Gamma(2, 0.5))
    noise_std = numpyro.sample("noise_std", distributions.LogNormal(0, 0.5))
    cuts = numpyro.sample(
        "cuts", distributions.Beta(1, concentration).expand([COMPONENT_COUNT - 1])
    )
    log_weights = jnp.append(jnp.log(cuts), 0) + jnp.append(0, jnp.log1p(-cuts).cumsum())
    means = numpyro.sample("means", distributions.Normal(0, 10).expand([COMPONENT_COUNT, 2]))
    densities = distributions.Normal(means, noise_std).log_prob(points[:, None]).sum(axis=-1)
    numpyro.factor("points", jax.nn.logsumexp(log_weights + densities, axis=1).sum())


points = jnp.asarray(np.load(sys.argv[2])["points"])
chain = numpyro.infer.MCMC(
    numpyro.infer.NUTS(model), num_warmup=500, num_samples=SAMPLE_COUNT, progress_bar=False
)
chain.warmup(jax.random.key(0), points)
chain.run(jax.random.key(1), points)  # compiles
start = time.perf_counter()
chain.run(jax.random.key(2), points)
draws = {name: np.asarray(chain.get_samples()[name]) for name in ("concentration", "noise_std")}
seconds = time.perf_counter() - start
ess = min(float(effective_sample_size(values[None])) for values in draws.values())
print(json.dumps({"rate": ess / seconds, "noise_std": float(draws["noise_std"].mean())}))
