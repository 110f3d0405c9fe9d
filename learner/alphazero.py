"""AlphaZero's targets and losses: episodes become positions, and positions become a loss."""

import math
from typing import Any

import numpy as np
import torch

from zerodojo.base.jit import inner_kernel, wide
from zerodojo.games.game import NO_MOVE, Array, Game, MoveLists
from zerodojo.games.play.chance import first_turns
from zerodojo.games.play.moves import forced_moves, legal_lists
from zerodojo.games.play.points import REACH, typical_points
from zerodojo.games.powers import (
    AuxiliaryTargets,
    CandidateMoves,
    FewerPlayers,
    ImperfectInformation,
    StoredShortcuts,
    from_stored,
    to_stored,
)
from zerodojo.games.powers.afterstates import Afterstates
from zerodojo.games.powers.estimates import AuxiliaryValues
from zerodojo.learner import gradients
from zerodojo.learner.algorithm import Algorithm
from zerodojo.learner.losses import auxiliary_loss, listed_labels, policy_loss, value_errors
from zerodojo.learner.nets.afterstates import AfterstateNet
from zerodojo.learner.nets.network import Arrays, Network, Outputs, Tensors
from zerodojo.learner.settings import AlgoSettings
from zerodojo.learner.targets import (
    greediness,
    put_mover_first,
    spread_policies,
    targets_after_moves,
    value_targets,
)
from zerodojo.store.episodes import CHEAP, FORCED, FULL, RANDOM, Episodes
from zerodojo.store.trajectories import Episode


class AlphaZero(Algorithm):
    """One of your own is built as `AlphaZero(game, **algo.params)`.

    It overrides `losses`, and perhaps `targets`. These can read `self.game`.
    """

    move_field = "policy_moves"

    def __init__(
        self, game: Game | None = None, settings: AlgoSettings | None = None, policy_width: int = 32
    ) -> None:
        """`policy_width` is the most moves that a policy target keeps."""
        if game is None:
            return  # A run calls it again, with all three.
        self.game, self._settings = game, settings or AlgoSettings()
        self.state_fields = ("state", "final") if isinstance(game, AuxiliaryTargets) else ("state",)
        self._points = typical_points(game)
        if isinstance(game, AuxiliaryTargets):
            self._auxiliary_size = game.auxiliary_planes * math.prod(game.observation_shape[1:])
        self._views_differ = isinstance(game, ImperfectInformation) and game.players > 1
        state = to_stored(game, first_turns(game, 1, 1, np.random.default_rng(0)))[0]
        self.dtype = np.dtype(
            [
                *((name, state.dtype, state.shape) for name in self.state_fields),
                ("value", "f4", (game.players,)),
                ("policy_weights", "f4", (policy_width,)),
                ("policy_moves", "i2" if game.actions < 2**15 else "i4", (policy_width,)),
                ("cheap", "?"),
                ("lacks_value", "?"),
                *[("move", "i4"), ("after_value", "f4")] * isinstance(game, Afterstates),
            ]
        )

    def targets(self, episode: Episode) -> Arrays:
        """Further targets [T, ...] for the steps of one game, which `batch["targets"]` will hold.

        It is asked about the game under each symmetry, so a target need not be turned.
        """
        return {}

    def to_positions(self, episodes: Episodes) -> Array:
        episodes = self._upgraded(episodes)
        positions = np.zeros(len(episodes.states), self.dtype)
        like = self.dtype["state"].base
        states, finals = (np.ascontiguousarray(x, like) for x in (episodes.states, episodes.finals))
        _whole_rows(positions["state"])[:] = _whole_rows(states)
        if "final" in self.state_fields:
            _whole_rows(positions["final"])[:] = _whole_rows(finals).repeat(episodes.lengths)
        positions["cheap"] = episodes.kinds == CHEAP
        # A recorded game has no search, so without a result nothing is known of its value.
        lengths = episodes.lengths
        chosen = np.concatenate([[0], (episodes.kinds != FORCED).cumsum()])
        is_played = np.diff(chosen[lengths.cumsum()], prepend=0) > 0
        positions["lacks_value"] = ~(episodes.ended | is_played).repeat(lengths)
        game, players = self.game, np.arange(self.game.players)
        movers = game.to_move(from_stored(game, episodes.states))[:, None]
        # An opponent's search cannot see a player's hand, and would teach that it does not matter.
        informed = movers == players if self._views_differ else True
        searched = ((episodes.kinds == CHEAP) | (episodes.kinds == FULL)).repeat(len(players))
        listed = episodes.policy_lengths, episodes.policy_moves, episodes.policy_weights
        shares = np.full(len(positions), float(self._settings.search_value_share))
        if self._settings.cut_traces:
            # What follows an exploratory move says little about the position before it.
            shares = 1 - (1 - shares) * greediness(episodes.moves, *listed)
        targets = value_targets(
            episodes.lengths,
            episodes.ended,
            searched.reshape(-1, len(players)) & informed,
            episodes.rewards,
            episodes.discounts,
            episodes.values,
            shares,
        )
        most = self._points * REACH or 1.0
        put_mover_first(targets, movers[:, 0].astype(np.int64), most, positions["value"])
        if isinstance(game, Afterstates):
            after = np.take_along_axis(targets_after_moves(episodes, targets), movers, axis=1)
            positions["move"], positions["after_value"] = episodes.moves, after[:, 0]

        # Of random moves only the winner's are copied. With none listed, a step has no policy loss.
        is_copied = (episodes.kinds != RANDOM) | (positions["value"][:, 0] > 0)
        spread_policies(*listed, is_copied, positions["policy_moves"], positions["policy_weights"])
        return positions

    def prepare(self, net: Network, positions: Array) -> dict[str, Arrays]:
        game, settings = self.game, self._settings
        states = from_stored(game, positions["state"].copy())
        cheapness = np.where(positions["cheap"], settings.cheap_policy_weight, 1)
        known = 1 - positions["lacks_value"][:, None].astype(np.float32)
        batch = {"value": {"target": positions["value"].copy(), "weight": known}}
        views = states
        if isinstance(game, ImperfectInformation) and self._views_differ:
            is_after = isinstance(net, AfterstateNet)
            others, batch["value"] = (
                _afterstates(game, states, positions)
                if is_after and isinstance(game, Afterstates)
                else _waiting_views(game, states, positions["value"])
            )
            batch["value"]["weight"] *= known
            views = np.concatenate([states, others])
        batch["inputs"] = net.inputs_for(views)
        moves = positions["policy_moves"].astype(np.int64)
        if net.lists_moves:
            lists = legal_lists(game, states)
            batch["inputs"] |= _with_empty_rows(lists, len(views))._asdict()
            _to_slots(lists, moves, np.empty(game.actions, np.uint32))
            legal = np.arange(lists.moves.shape[1]) < lists.counts[:, None]
        else:
            legal = np.ascontiguousarray(game.legal(states))
        batch["policy"] = {
            "legal": legal,
            "moves": moves,
            "weights": positions["policy_weights"].copy(),
        }
        if isinstance(game, CandidateMoves):
            batch["offers"] = {"features": game.offered(states)}
        batch["policy"]["weight"] = (cheapness * settings.policy_weight).astype(np.float32)
        learns_auxiliary = settings.auxiliary_weight and net.predicts_auxiliary
        if isinstance(game, StoredShortcuts) and learns_auxiliary:
            rows = (positions[name].copy() for name in self.state_fields)
            batch["auxiliary"] = listed_labels(game.auxiliary_from_stored(*rows))
        elif isinstance(game, AuxiliaryTargets) and learns_auxiliary:
            finals = from_stored(game, positions["final"].copy())
            batch["auxiliary"] = listed_labels(labels := game.auxiliary(states, finals))
            if net.trains_on_hunches:
                batch["inputs"]["labels"] = labels
        if isinstance(game, AuxiliaryValues) and settings.auxiliary_value_share * learns_auxiliary:
            batch["value_facts"] = game.value_facts(states)
            # Resigned games have no labels, so a network that learns from those predicts nothing.
            has_labels = np.bincount(batch["auxiliary"]["rows"], minlength=len(states)) > 0
            batch["value"]["estimated"] = has_labels * np.float32(settings.auxiliary_value_share)
        return batch

    def arranged(self, outputs: Outputs, batch: dict[str, Tensors]) -> Outputs:
        """With one row for each position, and a logit for each move."""
        if self._views_differ:
            count, own = len(batch["value"]["target"]), outputs.own_loss
            extra = {name: one[:count] for name, one in outputs.extra.items()}
            extra["waiting_value"] = outputs.values[count:, 0]
            own = None if own is None else own.reshape(-1, count).mean(dim=0)
            logits, values, auxiliary = (one[:count] for one in outputs[:3])
            outputs = Outputs(logits, values, auxiliary, own, extra)
        if "offers" not in batch:
            return outputs
        offered = batch["offers"]["features"] * outputs.logits[:, None]
        return outputs._replace(logits=offered.sum(dim=2))

    def losses(self, outputs: Outputs, batch: dict[str, Tensors]) -> Tensors:
        """By name, each [N]: `policy`, `value`, `auxiliary`, and `network` if that adds a term."""
        settings, values = self._settings, outputs.values
        if self._views_differ:
            values = torch.column_stack([values[:, 0], outputs.extra["waiting_value"]])
        targets = batch["value"]["target"]
        if "value_facts" in batch:
            predicted = (outputs.auxiliary.detach() / 2).tanh()
            targets = self._with_estimates(targets.clone(), predicted, batch)
        errors = value_errors(values, targets, self._points).square()
        value = (errors * batch["value"]["weight"]).mean(dim=1)
        auxiliary = torch.zeros_like(value)
        if "auxiliary" in batch:
            tries = outputs.auxiliary.split(self._auxiliary_size, dim=1)
            each = [auxiliary_loss(one, **batch["auxiliary"]) for one in tries]
            auxiliary = torch.stack(each).mean(dim=0)
        return {
            "policy": policy_loss(outputs.logits, **batch["policy"]),
            "value": value * settings.value_weight,
            "auxiliary": auxiliary * settings.auxiliary_weight,
        } | ({} if outputs.own_loss is None else {"network": outputs.own_loss})

    def gradients(
        self, outputs: list[Array], batch: dict[str, Arrays]
    ) -> tuple[Array, list[Array]]:
        """The kernels know only this class's own losses."""
        if self._views_differ or type(self).losses is not AlphaZero.losses:
            return super().gradients(outputs, batch)
        self.loss_names = "policy", "value", "auxiliary"
        settings, shares, count = self._settings, batch["sample"]["weight"], len(outputs[0])
        logits, values, auxiliary = map(np.ascontiguousarray, outputs)
        losses, d = (
            np.zeros((3, count), np.float32),
            [np.zeros(x.shape, np.float32) for x in outputs],
        )
        gradients.policy_gradient(logits, shares, losses[0], d[0], **batch["policy"])
        scales = float(self._points), float(settings.value_weight)
        targets, known = batch["value"]["target"], batch["value"]["weight"][:, 0]
        if "value_facts" in batch:
            targets = self._with_estimates(targets.copy(), np.tanh(auxiliary / 2), batch)
        gradients.value_gradient(values, shares * known, losses[1], d[1], targets, *scales)
        losses[1] *= known
        if "auxiliary" in batch:
            tries, d_tries = (x.reshape(count, -1, self._auxiliary_size) for x in (auxiliary, d[2]))
            scale = float(settings.auxiliary_weight)
            gradients.auxiliary_gradient(
                tries, shares, losses[2], d_tries, scale, **batch["auxiliary"]
            )
        return losses, d

    def _with_estimates(self, targets: Any, predicted: Any, batch: dict[str, Any]) -> Any:
        """Mixes into `targets` the values that follow from the auxiliary outputs."""
        assert isinstance(self.game, AuxiliaryValues)
        share = batch["value"]["estimated"]
        estimates = share * self.game.value_from(predicted, batch["value_facts"])
        targets *= 1 - share[:, None]
        targets[:, 0] += estimates
        targets[:, 1] -= estimates
        return targets


def _whole_rows(rows: Array) -> Array:
    """[N]: each row as one item, which NumPy copies at once and not a number at a time."""
    return rows.view(np.dtype((np.void, rows.shape[1] * rows.itemsize)))[:, 0]


def _afterstates(game: Afterstates, states: Array, positions: Array) -> tuple[Array, Arrays]:
    """Each state once its move is chosen, with the targets [N, 2] from before and after that."""
    target = np.column_stack([positions["value"][:, 0], positions["after_value"]])
    marked = game.afterstates(states, positions["move"])
    return marked, {"target": target, "weight": np.ones_like(target)}


def _waiting_views(
    game: ImperfectInformation, states: Array, targets: Array
) -> tuple[Array, Arrays]:
    """Each state as a player sees it who is not to move, with the targets [N, 2] of both views.

    The search asks for such values after each move, but only once the forced moves are played.
    """
    rows, movers = np.arange(len(states)), game.to_move(states)
    seated = game.seated(states) if isinstance(game, FewerPlayers) else game.players
    viewers = (movers + 1 + rows % (seated - 1)) % seated
    views, offsets = game.seen_by(states, viewers), (viewers - movers) % game.players
    weight = np.column_stack([np.ones(len(rows)), forced_moves(game, states) == NO_MOVE])
    target = np.column_stack([targets[:, 0], targets[rows, offsets]])
    return views, {"target": target, "weight": weight.astype(np.float32)}


def _with_empty_rows(lists: MoveLists, count: int) -> MoveLists:
    if not (more := count - len(lists.counts)):
        return lists
    return MoveLists(np.pad(lists.moves, ((0, more), (0, 0))), np.pad(lists.counts, (0, more)))


@inner_kernel
def _to_slots(lists: MoveLists, moves: Array, slots: Array) -> None:
    """Replaces each move by its place in its list.

    `slots` [actions] is never cleared, so what it says is checked against the list.
    """
    for row in range(len(moves)):
        for slot in range(lists.counts[row]):
            slots[min(wide(np.uint32(lists.moves[row, slot])), len(slots) - 1)] = slot
        for index in range(moves.shape[1]):
            move = moves[row, index]
            if move >= 0:
                slot = slots[min(move, len(slots) - 1)]
                if slot >= lists.counts[row] or lists.moves[row, slot] != move:
                    raise ValueError("a policy target has an illegal move; try check-game")
                moves[row, index] = slot
