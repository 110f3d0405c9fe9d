"""The looped constraint network: the same blocks again and again, with a loss after every loop.

`forward.py` has its twin in Numba, and `onnx/graphs.py` that in ONNX.
"""

import numpy as np
import torch
from torch import Tensor, nn

from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array
from zerodojo.learner.nets.constraint import ConstraintResNet
from zerodojo.learner.nets.network import Arrays, Tensors
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.nets.wiring import HUNCH, LOOP_NOISE

GRADED_LOOPS = 4
_HUNCHED_SHARE, _RIGHT_HUNCHES, _PAST_HUNCHES = 0.4, 0.03, 0.015
"""Of the positions; and in those, of the solution's options and of all options."""


class LoopedConstraintNet(ConstraintResNet):
    """Training grades a few loops, after a random number that cost no gradient.

    Noise on each option's odds keeps it from settling where it cannot go on.
    """

    trains_on_hunches = True

    def __init__(self, game: ExactCoverPuzzle, settings: NetSettings) -> None:
        super().__init__(game, settings)
        self.loops, self.actions = settings.loops, game.actions
        self.norms = nn.ModuleList(nn.LayerNorm(settings.width) for _ in self.blocks)

    def forward(self, inputs: Tensors) -> Tensors:
        start = self.stem(inputs["features"])
        if not self.training:
            quiet = start.new_zeros(self.loops, start.shape[0])
            return self._outputs(self._run(start, start, quiet, inputs)[0], inputs)
        drawn_from = inputs.keys() & {"positions", "places", "labels"}
        drawn = training_noise(
            {name: inputs[name].cpu().numpy() for name in drawn_from}, self.loops
        )
        x, noise, free = start, torch.from_numpy(drawn).to(start.device), len(drawn) - GRADED_LOOPS
        if free:
            with torch.no_grad():
                x = self._run(x, start, noise[:free], inputs)[0]
            # Under autocast, the weights that the free loops have cast would get no gradient.
            torch.clear_autocast_cache()
        x, odds = self._run(x, start, noise[free:], inputs)
        graded = [self._spread(one + self.odds.bias, inputs) for one in odds]
        return self._outputs(x, inputs) | {"auxiliary": torch.cat(graded, dim=1)}

    def _run(
        self, x: Tensor, start: Tensor, noise: Tensor, inputs: Tensors
    ) -> tuple[Tensor, Tensor]:
        """A loop for each row of `noise`. Gives the options, and each loop's odds with no bias."""
        push, odds = LOOP_NOISE * self.odds.weight.detach().sign(), []
        for row in noise:
            x = x + row[:, None] * push + start
            for block, norm in zip(self.blocks, self.norms, strict=True):
                x = norm(block(x, inputs))
            odds.append((x @ self.odds.weight[0]).float())
        return x, torch.stack(odds)


def training_noise(inputs: Arrays, loops: int) -> Array:
    """[loops, M], for the free loops and then the graded ones."""
    # Seeded by the batch, so that a run stays reproducible.
    rng = np.random.default_rng(count := len(inputs["positions"]))
    free = max(0, int(rng.integers(-loops // 2, 2 * loops)))
    noise = rng.standard_normal((free + GRADED_LOOPS, count), np.float32)
    if "labels" in inputs:
        noise[hunches_in(inputs, free, rng)] += HUNCH
    return noise


def hunches_in(inputs: Arrays, free: int, rng: np.random.Generator) -> Array:
    """Bool [loops, M]. Only right ones last into the graded loops.

    So the network learns to follow a hunch, and to forget one that has passed.
    """
    positions = inputs["positions"]
    right, past, begin, end, each = rng.random((5, len(positions)), np.float32)
    is_hunched = each[positions] < _HUNCHED_SHARE
    is_right = (inputs["labels"].ravel()[inputs["places"]] == 1) & (right < _RIGHT_HUNCHES)
    loops = np.arange(1, free + GRADED_LOOPS + 1, dtype=np.float32)[:, None]
    has_not_passed = (past < _PAST_HUNCHES) & (loops <= np.minimum(2 * end * free, free))
    return is_hunched & (loops > begin * (free + 1)) & (is_right | has_not_passed)
