"""Gradient descent and a loop, compiled by XLA."""

# needs: jax
import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def step(weights, inputs):
    loss, gradient = jax.value_and_grad(lambda w: jnp.mean(jnp.tanh(jnp.dot(inputs, w, precision="highest")) ** 2))(
        weights
    )
    return weights - 0.1 * gradient, loss


assert jax.default_backend() == "gpu"
random = np.random.default_rng(0)
weights = jnp.asarray(random.normal(size=(256, 64)).astype(np.float32))
for _ in range(20):
    weights, loss = step(weights, jax.device_put(random.normal(size=(128, 256)).astype(np.float32)))
# Autotuning may change the order of a sum from run to run.
print(f"{float(loss):.3f}")
print(np.asarray(jax.lax.fori_loop(0, 10, lambda i, x: x + i, jnp.arange(1 << 20))).sum())
