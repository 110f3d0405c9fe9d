"""The speed of pgx + mctx. On a GPU its network is in half precision, as ours is.

python -m benchmarks.peers.mctx_speed constant|net BATCH [SECONDS BLOCKS WIDTH]
"""

import sys

import jax

from benchmarks.peers.mctx_player import Tree, advance, constant, init_net, net, new_games, search
from benchmarks.peers.timing import BLOCKS, SIMULATIONS, WIDTH, report_rates


def main(
    evaluator: str, batch: int, wall_seconds: int = 0, blocks: int = BLOCKS, width: int = WIDTH
) -> None:
    key, state = jax.random.key(0), new_games(batch)
    weights = init_net(key, blocks, width)
    if jax.default_backend() == "gpu":
        weights = jax.tree.map(lambda one: one.astype("float16"), weights)

    @jax.jit
    def move(weights: Tree, state: Tree, key: Tree) -> tuple[Tree, Tree]:
        key, search_key, reset_key = jax.random.split(key, 3)
        evaluate = net if evaluator == "net" else constant
        found = search(evaluate, weights, search_key, state, SIMULATIONS)
        return advance(state, found.action, reset_key), key

    def play() -> tuple[int, int]:
        nonlocal state, key
        state, key = jax.block_until_ready(move(weights, state, key))
        return batch, batch * SIMULATIONS

    report_rates(play, 1 if wall_seconds else 21, wall_seconds)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
