"""Runs a user's subclass of AlphaZero: stores its targets, and checks all that it gives."""

import re
from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from zerodojo.base.errors import InputError
from zerodojo.games.game import Array, Game, MoveLists
from zerodojo.games.play.chance import first_turns, step_and_throw
from zerodojo.games.play.moves import mask_of, offer_at_random, random_moves
from zerodojo.games.powers import Symmetries, from_stored, to_stored
from zerodojo.learner.alphazero import AlphaZero
from zerodojo.learner.device_batches import TARGET, AlphaZeroRecords
from zerodojo.learner.nets.build import build_net
from zerodojo.learner.nets.network import Arrays, Network, Outputs, Tensors, to_tensors
from zerodojo.learner.replay.reader import LEFT_OUT
from zerodojo.learner.settings import LearnerJob
from zerodojo.store.episodes import FORCED, FULL, Episodes
from zerodojo.store.trajectories import Episode, split_episodes, unsearched

_TYPES = {"b": "?", "i": "i8", "u": "i8", "f": "f4"}
_FIXED = "to_positions", "prepare", "arranged", "weighted", "gradients", "priorities", "augment"
_TRIAL_BATCH, _LONGEST_TRIAL = 37, 60


class OwnAlgorithm(AlphaZeroRecords):
    """A position has each target under every symmetry, so that none has to be turned."""

    def __init__(self, game: Game, job: LearnerJob) -> None:
        super().__init__(game, job)
        assert job.algo_code is not None
        self._code, self._forced_share = job.algo_code, job.forced_share
        self._own = own = self._code.make(AlphaZero, game, params=deepcopy(job.algo.params))
        AlphaZero.__init__(own, game, job.algo, job.policy_width)
        for name in _FIXED:
            if (method := getattr(type(own), name)) is not getattr(AlphaZero, name):
                with self._code.blaming(method):
                    raise InputError(f"{name} is zerodojo's; override losses or targets")
        self._symmetries = 1
        if job.replay.augment and isinstance(game, Symmetries):
            self._symmetries = len(game.move_symmetries)
        with self._code.blaming(own.targets):
            first = self._targets(split_episodes(game, trial_episodes(game))[0])
        self._shapes = {name: one.shape[1:] for name, one in first.items()}
        self.target_fields = [
            (TARGET + name, _TYPES[one.dtype.kind], (self._symmetries, *one.shape[1:]))
            for name, one in first.items()
        ]
        self.dtype = np.dtype([*self.dtype.descr, *self.target_fields, (LEFT_OUT, "?")])

    def to_positions(self, episodes: Episodes) -> Array:
        positions = super().to_positions(episodes := self._upgraded(episodes))
        if not self.target_fields:
            return positions
        for symmetry in range(self._symmetries):
            games = split_episodes(self.game, self._turned(episodes, symmetry))
            with self._code.blaming(self._own.targets):
                found = [*map(self._targets, games)]
                for one in found:
                    if (shapes := {name: x.shape[1:] for name, x in one.items()}) != self._shapes:
                        raise InputError(f"a step's targets were {self._shapes}, but now {shapes}")
                for name in self._shapes:
                    joined = np.concatenate([one[name] for one in found])
                    if not np.isfinite(joined).all():
                        raise InputError(f"the target {name} is not finite; give it a weight of 0")
                    np.copyto(positions[TARGET + name][:, symmetry], joined)
        # The actors have sent every forced move. A restart must leave out the same ones.
        owners = np.arange(len(episodes.ids)).repeat(episodes.lengths)
        steps = episodes.lengths.cumsum()[owners] - np.arange(len(owners))
        draws = (np.bincount(owners, episodes.moves * steps)[owners] + steps) * 0.6180339887 % 1
        positions[LEFT_OUT] = (episodes.kinds == FORCED) & (draws >= self._forced_share)
        return positions

    def _targets(self, episode: Episode) -> Arrays:
        given, steps = self._own.targets(episode), len(episode.moves)
        _require_names("targets", given, "arrays")
        targets = {name: np.asarray(one) for name, one in given.items()}
        for name, one in targets.items():
            if one.shape[:1] != (steps,) or one.dtype.kind not in _TYPES:
                raise InputError(
                    f"the target {name} must be numbers with a row for each of the episode's"
                    f" {steps} steps, not {one.dtype} in the shape {one.shape}"
                )
        return targets

    def _turned(self, episodes: Episodes, symmetry: int) -> Episodes:
        if not symmetry or not isinstance(game := self.game, Symmetries):
            return episodes
        images = game.move_symmetries[symmetry]
        states, finals = (
            to_stored(game, game.transform(from_stored(game, rows.copy()), symmetry))
            for rows in (episodes.states, episodes.finals)
        )
        moves, listed = images[episodes.moves], images[episodes.policy_moves]
        return replace(episodes, states=states, finals=finals, moves=moves, policy_moves=listed)

    def augment(self, positions: Array, symmetries: Array) -> None:
        super().augment(positions, symmetries)
        for field in (positions[TARGET + name] for name in self._shapes):
            field[:, 0] = field[np.arange(len(field)), symmetries]

    def prepare(self, net: Network, positions: Array) -> dict[str, Arrays]:
        batch, count = super().prepare(net, positions), len(positions)
        if self._shapes:
            batch["targets"] = {key: positions[TARGET + key][:, 0].copy() for key in self._shapes}
        if net.lists_moves:
            # A user's losses count moves by their numbers, and not by their places in a list.
            lists = MoveLists(*(batch["inputs"][name][:count] for name in MoveLists._fields))
            policy = batch["policy"]
            batch["lists"] = {"moves": lists.moves.astype(np.int64), "legal": policy["legal"]}
            policy["legal"] = mask_of(lists, self.game.actions)
            policy["moves"] = positions["policy_moves"].astype(np.int64)
        return batch

    def arranged(self, outputs: Outputs, batch: dict[str, Tensors]) -> Outputs:
        outputs = super().arranged(outputs, batch)
        if not (lists := batch.get("lists")):
            return outputs
        listed = outputs.logits.where(lists["legal"], 0)
        logits = listed.new_zeros(len(listed), self.game.actions)
        return outputs._replace(logits=logits.scatter_add(1, lists["moves"], listed))

    def losses(self, outputs: Outputs, batch: dict[str, Tensors]) -> Tensors:
        with self._code.blaming(self._own.losses):
            losses, shape = self._own.losses(outputs, batch), (len(outputs.values),)
            _require_names("losses", losses, "tensors [N]")
            for name, one in losses.items():
                found = tuple(one.shape) if isinstance(one, Tensor) else type(one).__name__
                if found != shape:
                    raise InputError(
                        f"the loss {name} must be a tensor with one number for each position,"
                        f" in the shape {shape}, not {found}"
                    )
            if (names := self.loss_names or tuple(losses)) != tuple(losses):
                raise InputError(f"the losses were {names}, but now {tuple(losses)}")
            if torch.is_grad_enabled() and not any(one.requires_grad for one in losses.values()):
                raise InputError("none of the losses has a gradient")
        return {name: one.float() for name, one in losses.items()}

    def try_on(self, net: Network) -> None:
        """Take a gradient as the learner does."""
        positions = np.resize(self.to_positions(trial_episodes(self.game))[::-1], _TRIAL_BATCH)
        arrays = self.prepare(net, positions) | {"sample": {"weight": np.ones(_TRIAL_BATCH, "f4")}}
        batch = {name: to_tensors(one, torch.device("cpu")) for name, one in arrays.items()}
        losses, total = self.weighted(net(batch["inputs"]), batch)
        with self._code.blaming(self._own.losses):
            for name, row in zip(self.loss_names, losses, strict=True):
                if not row.isfinite().all():
                    raise InputError(f"the loss {name} is not finite")
            total.backward()
            if not all(x.grad is None or x.grad.isfinite().all() for x in net.parameters()):
                raise InputError("the gradient of the losses is not finite")


def try_algorithm(game: Game, job: LearnerJob) -> None:
    OwnAlgorithm(game, job).try_on(build_net(game, job.net, job.seed, job.net_code))


def _require_names(method: str, given: object, what: str) -> None:
    if not isinstance(given, dict):
        raise InputError(
            f"{method} must give a dict of names to {what}, not {type(given).__name__}"
        )
    for name in given:
        if not (isinstance(name, str) and re.fullmatch(r"[\w .-]{1,60}", name)):
            raise InputError(f"{method} gives the name {name!r}; use letters, digits and _")


def trial_episodes(game: Game) -> Episodes:
    """A random game, and one that was cut off after a step. Every other step has a search."""
    rng, parts = np.random.default_rng(0), []
    for most in (min(game.max_steps, _LONGEST_TRIAL), 1):
        state, done = first_turns(game, 1, 1, rng), np.zeros(1, bool)
        steps: list[tuple[Array, Array, Array]] = []
        while len(steps) < most and not done[0]:
            before = offer_at_random(game, state, rng)
            move = random_moves(game.legal(before), rng)
            state, rewards, done = step_and_throw(game, before, move, rng)
            steps.append((before, move, rewards))
        states, moves, rewards = map(np.concatenate, zip(*steps, strict=True))
        parts.append(unsearched(game, np.array([len(steps)]), done, state, states, moves, rewards))
        parts[-1].kinds[::2] = FULL
    return Episodes.joined(parts)
