"""A run's episodes: one by one, or written as records or as arrays."""

import io
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from zerodojo.api import check_option, option
from zerodojo.api.saving import check_record_path, output_path, save_records
from zerodojo.base.errors import InputError
from zerodojo.games.game import NO_MOVE, Game
from zerodojo.games.play.moves import moves_needing_no_search
from zerodojo.games.powers import CandidateMoves, Chance, OlderStorage, to_stored
from zerodojo.games.powers.notation import Records, notation_of
from zerodojo.run.files import write_atomically
from zerodojo.run.folder import RunFolder
from zerodojo.run.stored_replay import read_replay, saved_game
from zerodojo.store.trajectories import Episode as Episode
from zerodojo.store.trajectories import split_episodes

FORMAT = 2
_MOST_GIGABYTES, _LEAST_WEIGHT = 2, 0.0005
_ARRAYS = "observations", "players", "moves", "policies", "values", "rewards", "returns"


def _all_moves(episode: Episode) -> list[int] | None:
    """From the first state, with the forced moves put back; None where they cannot be."""
    game, moves = episode._game, list[int]()
    if isinstance(game, Chance | CandidateMoves) or not _restores_states(game):
        return None
    targets = [*to_stored(game, episode.states[1:]), episode._final]
    for start, move, target in zip(episode.states, episode.moves, targets, strict=True):
        state, next_move = start[None], move
        while True:
            moves.append(int(next_move))
            state, _, done = game.step(state, np.array([next_move]))
            if np.array_equal(to_stored(game, state)[0], target):
                break
            next_move = NO_MOVE if done[0] else moves_needing_no_search(game, state, True)[0]
            if next_move == NO_MOVE or len(moves) > game.max_steps:
                return None
    return moves


def read_episodes(folder: RunFolder, last: int | None = None) -> Iterator[Episode]:
    check_option("last", last, 1)
    game, batches = saved_game(folder), read_replay(folder)
    ends = np.cumsum([len(batch.ids) for batch in batches])
    return (
        episode
        for batch, later in zip(batches, ends[-1:] - ends, strict=True)
        if not last or later < last
        for episode in split_episodes(game, batch)[later - last if last else 0 :]
    )


def write_episodes(folder: RunFolder, out: str | os.PathLike[str], last: int | None) -> int:
    """In the format that the suffix names. Gives their number."""
    game = saved_game(folder)
    own_suffixes = game.record_suffixes if isinstance(game, Records) else ()
    path = output_path(out, ".jsonl", ".npz", *own_suffixes)
    if (suffix := path.suffix.lower()) in own_suffixes:
        check_record_path(game, path)
    episodes, size = list[Episode](), 0
    for one in read_episodes(folder, last):
        size += one.policies.nbytes + one.states.nbytes + one.observations.nbytes
        if size > _MOST_GIGABYTES * 2**30:
            remedy = f"set {option('last')} below {len(episodes):,}"
            raise InputError(f"the episodes take over {_MOST_GIGABYTES} GB; {remedy}")
        episodes.append(one)
    if suffix == ".npz":
        _write_arrays(path, episodes)
    elif suffix == ".jsonl":
        lines = (f"{json.dumps(_record(one))}\n" for one in episodes)
        write_atomically(path, "".join(lines).encode())
    else:
        games = [(one.states[0], _all_moves(one)) for one in episodes]
        if any(moves is None for _, moves in games):
            raise InputError(f"the replay lacks some moves of {game.name}; write a .jsonl instead")
        save_records(game, path, [(start, moves or []) for start, moves in games])
    return len(episodes)


def _write_arrays(path: Path, episodes: Sequence[Episode]) -> None:
    arrays: Any = {
        name: np.concatenate([getattr(one, name) for one in episodes]) for name in _ARRAYS
    }
    arrays["lengths"] = np.array([len(one.moves) for one in episodes])
    for name, member in (("ids", "id"), ("levels", "level"), ("ended", "ended")):
        arrays[name] = np.array([getattr(one, member) for one in episodes])
    game = episodes[0]._game
    arrays["states"] = to_stored(game, np.concatenate([one.states for one in episodes]))
    arrays["finals"] = np.stack([one._final for one in episodes])
    np.savez_compressed(data := io.BytesIO(), format=FORMAT, game=game.name, **arrays)
    write_atomically(path, data.getvalue())


def _record(episode: Episode) -> dict[str, Any]:
    game, notation = episode._game, notation_of(episode._game)
    has_states, moves = _restores_states(game), _all_moves(episode)
    steps = []
    columns = episode.states, episode.players, episode.moves, episode.values, episode.policies
    for state, player, move, values, policy in zip(*columns, strict=True):
        likely = [one for one in np.argsort(-policy).tolist() if policy[one] >= _LEAST_WEIGHT]
        step = {
            "player": int(player),
            "move": notation.move_record(state, int(move)) if has_states else int(move),
            "value": None if np.isnan(values[player]) else round(float(values[player]), 4),
            "policy": {notation.move_name(one): round(float(policy[one]), 4) for one in likely},
        }
        # Where the moves do not lead from one step to the next, each shows its position.
        steps.append(
            step | ({"position": notation.draw(state)} if has_states and not moves else {})
        )
    return {
        "format": FORMAT,
        "game": game.name,
        **{name: getattr(episode, name) for name in ("id", "level", "ended", "weights_version")},
        "returns": episode.returns[0].tolist(),
        "start": notation.draw(episode.states[0]) if has_states else None,
        "state": to_stored(game, episode.states[:1])[0].tolist() if moves else None,
        "moves": moves and [notation.move_name(move) for move in moves],
        "steps": steps,
    }


def _restores_states(game: Game) -> bool:
    return not isinstance(game, OlderStorage) or game.restores_states
