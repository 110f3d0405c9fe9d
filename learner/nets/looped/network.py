"""The looped constraint network: the same blocks again and again, with a loss after every loop.

`forward.py` has its twin in Numba, and `onnx/graphs.py` that in ONNX.
"""

import torch
from torch import Tensor, nn

from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.learner.nets.constraint import ConstraintResNet
from zerodojo.learner.nets.network import Tensors
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.nets.wiring import HUNCH, LOOP_NOISE

_GRADED_LOOPS = 4
_HUNCHED_SHARE, _RIGHT_HUNCHES, _PAST_HUNCHES = 0.4, 0.03, 0.015
"""Of the positions; and in those, of the solution's options and of all options."""


class LoopedConstraintNet(ConstraintResNet):
    """Training grades a few loops, after a random number that cost no gradient.

    Noise on each option's odds keeps it from settling where it cannot go on.
    """

    trains_on_hunches = True

    def __init__(self, game: ExactCoverPuzzle, settings: NetSettings) -> None:
        super().__init__(game, settings)
        self._loops = settings.loops
        self.norms = nn.ModuleList(nn.LayerNorm(settings.width) for _ in self.blocks)

    def forward(self, inputs: Tensors) -> Tensors:
        start = self.stem(inputs["features"])
        if not self.training:
            quiet = start.new_zeros(self._loops, len(start))
            return self._outputs(self._run(start, start, quiet, inputs)[0], inputs)
        # Seeded by the batch, so that a run stays reproducible.
        rng = torch.Generator().manual_seed(len(start))
        free = max(0, int(torch.randint(-self._loops // 2, 2 * self._loops, (), generator=rng)))
        noise = torch.randn(free + _GRADED_LOOPS, len(start), generator=rng).to(start.device)
        if "labels" in inputs:
            noise += HUNCH * hunches_in(inputs, free, rng)
        x = start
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
        push, bags, odds = LOOP_NOISE * self.odds.weight.detach().sign(), self._bags(inputs), []
        for row in noise:
            x = x + row[:, None] * push + start
            for block, norm in zip(self.blocks, self.norms, strict=True):
                x = norm(block(x, *bags))
            odds.append((x @ self.odds.weight[0]).float())
        return x, torch.stack(odds)


def hunches_in(inputs: Tensors, free: int, rng: torch.Generator) -> Tensor:
    """Bool [loops, M]. Only right ones last into the graded loops.

    So the network learns to follow a hunch, and to forget one that has passed.
    """
    positions = inputs["positions"]
    right, past, begin, end, each = torch.rand(5, len(positions), generator=rng).to(
        positions.device
    )
    is_hunched = each[positions] < _HUNCHED_SHARE
    is_right = (inputs["labels"].flatten()[inputs["places"]] == 1) & (right < _RIGHT_HUNCHES)
    loops = torch.arange(1, free + _GRADED_LOOPS + 1, device=positions.device)[:, None]
    has_not_passed = (past < _PAST_HUNCHES) & (loops <= (2 * end * free).clamp(max=free))
    return is_hunched & (loops > begin * (free + 1)) & (is_right | has_not_passed)
