"""The model of hundred-vegas.yaml under JAX's grad, in double precision.

Usage: jax_vegas.py DEVICE SECONDS. Prints a line of JSON. The first batch, which compiles, is not timed.
"""

import importlib
import json
import math
import sys
import time
from typing import Any

SPOT, STRIKE, RATE, STEPS = 100.0, 105.0, 0.02, 100
DT = 1 / STEPS


def main() -> None:
    device, wanted_seconds = sys.argv[1], float(sys.argv[2])
    jax, jnp = importlib.import_module("jax"), importlib.import_module("jax.numpy")
    jax.config.update("jax_enable_x64", True)
    # A batch hides the cost of launching each step on a GPU, and fits the cache of a core.
    paths = 2**21 if device == "gpu" else 2**11

    def call(vols: Any, key: Any) -> Any:
        def step(price: Any, own: Any) -> Any:
            vol, draws = own[0], jax.random.normal(own[1], (paths,), jnp.float64)
            return price * jnp.exp((RATE - vol**2 / 2) * DT + vol * math.sqrt(DT) * draws), None

        price = jax.lax.scan(step, jnp.full(paths, SPOT), (vols, jax.random.split(key, STEPS)))[0]
        return math.exp(-RATE) * jnp.maximum(price - STRIKE, 0.0).mean()

    vegas, vols = jax.jit(jax.grad(call)), jnp.linspace(0.3, 0.15, STEPS)
    clock = time.perf_counter if device == "gpu" else time.process_time
    vegas(vols, jax.random.key(0)).tolist()
    start = clock()
    firsts: list[float] = []
    while (seconds := clock() - start) < wanted_seconds:
        firsts.append(vegas(vols, jax.random.key(1 + len(firsts))).tolist()[0])
    print(json.dumps({"paths": paths * len(firsts), "seconds": seconds, "first_vega": sum(firsts) / len(firsts)}))


if __name__ == "__main__":
    main()
