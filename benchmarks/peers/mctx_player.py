"""Connect Four in pgx + mctx: a ResNet, the Gumbel search, and games that restart as they end."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import mctx
import pgx
from pgx.experimental import auto_reset

ENV = pgx.make("connect_four")
Tree = Any
"""Arrays, or any nesting of them."""
Evaluate = Callable[[Tree, Tree], tuple[Tree, Tree]]


def init_net(key: Tree, blocks: int, width: int) -> Tree:
    """With no normalisation layers, as if they were folded."""
    keys = iter(jax.random.split(key, 2 * blocks + 6))

    def layer(*shape: int, gain: float = 1.0) -> Tree:
        return gain * jax.nn.initializers.he_normal()(next(keys), shape), jnp.zeros(shape[-1])

    square = (3, 3, width, width)
    return {
        "stem": layer(3, 3, 2, width),
        "blocks": [(layer(*square), layer(*square, gain=0.01)) for _ in range(blocks)],
        "policy": layer(width, 1, gain=0.1),
        "value": [layer(width, 4), layer(4 * 42, 32), layer(32, 1, gain=0.1)],
    }


def net(weights: Tree, observations: Tree) -> tuple[Tree, Tree]:
    def conv(x: Tree, layer: Tree) -> Tree:
        order = "NHWC", "HWIO", "NHWC"
        return (
            jax.lax.conv_general_dilated(x, layer[0], (1, 1), "SAME", None, None, order) + layer[1]
        )

    def dense(x: Tree, layer: Tree) -> Tree:
        return x @ layer[0] + layer[1]

    relu, (planes, hidden, output) = jax.nn.relu, weights["value"]
    x = relu(conv(observations.astype(weights["stem"][0].dtype), weights["stem"]))
    for first, second in weights["blocks"]:
        x = relu(x + conv(relu(conv(x, first)), second))
    value = dense(relu(dense(relu(dense(x, planes)).reshape(len(x), -1), hidden)), output)
    logits = dense(x, weights["policy"]).sum((1, 3))
    return logits.astype(jnp.float32), jnp.tanh(value.astype(jnp.float32))[:, 0]


def constant(_weights: Tree, observations: Tree) -> tuple[Tree, Tree]:
    return jnp.zeros((len(observations), 7)), jnp.zeros(len(observations))


def search(
    evaluate: Evaluate, weights: Tree, key: Tree, state: Tree, simulations: int, **options: Any
) -> Tree:
    def expand(weights: Tree, _key: Tree, action: Tree, parent: Tree) -> tuple[Tree, Tree]:
        child = jax.vmap(ENV.step)(parent, action)
        logits, value = evaluate(weights, child.observation)
        live = 1.0 - child.terminated
        return mctx.RecurrentFnOutput(
            reward=child.rewards[jnp.arange(len(action)), parent.current_player],
            discount=-live,
            prior_logits=jnp.where(child.legal_action_mask, logits, -1e9),
            value=value * live,
        ), child

    # auto_reset leaves this set on a new game.
    state = state.replace(terminated=jnp.zeros_like(state.terminated))
    logits, value = evaluate(weights, state.observation)
    root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=state)
    illegal = ~state.legal_action_mask
    return mctx.gumbel_muzero_policy(weights, key, root, expand, simulations, illegal, **options)


def new_games(count: int) -> Tree:
    return jax.vmap(ENV.init)(jax.random.split(jax.random.key(0), count))


def advance(state: Tree, action: Tree, key: Tree) -> Tree:
    keys = jax.random.split(key, len(action))
    return jax.vmap(auto_reset(ENV.step, ENV.init))(state, action, keys)
