"""Reads a file's games for training: every state, move and reward, and the recorded results.

The moves are looked up and then played as one batch. A game that does not fit that goes one move
at a time through its notation, which also says what is wrong with a faulty one.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array, Game
from zerodojo.games.play.chance import awaits_chance
from zerodojo.games.play.points import typical_points
from zerodojo.games.powers import CandidateMoves, Chance, Symmetries, from_stored, to_stored
from zerodojo.games.powers.notation import Notation, Record, notation_of, parse_outcome
from zerodojo.games.powers.territory import Territory
from zerodojo.games.powers.trees import GameTrees, RecordedMoves, RecordNode
from zerodojo.games.reading import keys
from zerodojo.games.reading.loader import Text, naming_faults
from zerodojo.games.reading.move_lists import overrides
from zerodojo.games.reading.texts import mapper_of, texts_in

STEPS_AT_ONCE, _GAMES_AT_ONCE = 8_192, 1_024
_NAMES_BY_STATE = "line_names", "move_record", "move_text"
OnFault = Callable[[int, InputError], None]


class RecordedSteps(NamedTuple):
    """E games with T steps in all, one after another."""

    lengths: Array
    ended: Array
    """[E]: whether its result is known, from the rules or from the record."""
    finals: Array
    states: Array
    moves: Array
    rewards: Array

    @classmethod
    def joined(cls, parts: Sequence["RecordedSteps"]) -> "RecordedSteps":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class _MoveLine(NamedTuple):
    """What `Mapper.read_game` gives, if a mapper has that method."""

    start: Array
    moves: Sequence[Any]
    result: str | None


class _Described(str):
    """The text of a game, with the JSON object or the table's row that held it."""

    facts: dict[str, Any]


class RecordReader:
    def __init__(self, game: Game) -> None:
        self._game, self._mapper = notation_of(game), mapper_of(game)
        self._has_results = game.players == 2 and not typical_points(game)
        self._colours = game.colours if isinstance(game, GameTrees) else ()
        self._is_batched = not isinstance(game, Chance | CandidateMoves)
        self._names, self._points = dict[str, int](), dict[str, int]()
        # A game need not have a name for a move that is never legal, nor a position called `-`.
        with suppress(ValueError, LookupError):
            self._start = self._game.parse("-")
            if isinstance(game, GameTrees) and not hasattr(self._mapper, "read_game"):
                nodes = (game.move_node(self._start, move) for move in range(game.actions))
                self._points = {x.text("B") + x.text("W"): move for move, x in enumerate(nodes)}
            if not any(overrides(self._game, name) for name in _NAMES_BY_STATE):
                names = {self._game.move_name(move).lower(): move for move in range(game.actions)}
                self._names = names if len(names) == game.actions else {}
        self._is_plain = not any(overrides(self._game, x) for x in ("parse", "parse_move"))
        self._read_tree = self._mapper.read_tree
        vars(self._mapper)["read_tree"] = self._read_described

    def read(self, source: Text, on_fault: OnFault) -> Iterator[RecordedSteps]:
        group, size = list[tuple[Record, _MoveLine | None]](), 0
        with naming_faults(source):
            for _, record in texts_in(self._mapper, source, []):
                line = None
                with suppress(ValueError, LookupError):
                    line = self._looked_up(record[1]) if self._is_batched else None
                group.append((record, line := line if line and len(line.moves) else None))
                size += len(line.moves) if line else STEPS_AT_ONCE // 128
                if size >= STEPS_AT_ONCE or len(group) == _GAMES_AT_ONCE:
                    yield from self._played(group, on_fault)
                    group, size = [], 0
        yield from self._played(group, on_fault)

    def _read_described(self, value: Any, line: int, is_named: bool = True) -> list[Record]:
        if not isinstance(value, dict):
            return self._read_tree(value, line, is_named)
        records = [(line, "")] if _is_ours(value) else self._read_tree(value, line, is_named)
        if len(records) != 1 or type(records[0][1]) is not str:
            return [*records]
        (text := _Described(records[0][1])).facts = value
        return [(records[0][0], text)]

    def _looked_up(self, text: str | InputError) -> _MoveLine | None:
        """Without playing a move. Those that it gives are numbers, and may be illegal."""
        if isinstance(text, InputError):
            return None
        if line := self._saved(text):
            return line._replace(moves=[self._names[str(name).lower()] for name in line.moves])
        game = self._variant(text)
        if read_game := getattr(self._mapper, "read_game", None):
            line = _MoveLine(*read_game(text))
        elif isinstance(game, GameTrees):
            line = self._main_line(game, game.read_tree(text))
        elif self._is_plain and self._names:
            line = _MoveLine(
                self._start, [self._names[name] for name in text.lower().split()], None
            )
        return line and line._replace(result=line.result or _result_beside(text))

    def _main_line(self, game: GameTrees, root: RecordNode) -> _MoveLine | None:
        start, moves = game.enter_node(None, root)[0], list[int]()
        assert start is not None
        first = int(game.to_move(start[None])[0])
        for node in islice(root.main_line(), 1, None):
            if not node.properties.keys().isdisjoint(("AB", "AW", "AE", "PL")):
                return None
            if "B" in node.properties or "W" in node.properties:
                # A move out of turn is a KeyError too.
                mover = self._colours[(first + len(moves)) % 2][0].upper()
                moves.append(self._points[node.properties[mover][0]])
        return _MoveLine(start, moves, root.text("RE"))

    def _saved(self, text: str) -> _MoveLine | None:
        """A line that `match --save` or `save_episodes` wrote. It may have its own start."""
        game = self._game
        if not _is_ours(facts := getattr(text, "facts", {})):
            return None
        ours = {key: getattr(game, key, None) for key in ("size", "rule", "players")}
        for key, own in (ours | {"game": game.name}).items():
            if own and str(given := facts.get(key, own)).lower() != str(own):
                raise InputError(f"its {key} is {shown(str(given))}, but the run's is {own}")
        if not isinstance(facts.get("moves"), list):
            raise InputError("it has no list of moves; save the episodes as .npz")
        if "zerodojo" in facts:
            is_named = re.fullmatch(r"-|deal-\S+", text := str(facts.get("start", "-")))
            start = Notation.parse(game, text) if is_named else self._variant(text).parse(text)
            if symmetry := facts.get("symmetry"):
                count = len(game.move_symmetries) if isinstance(game, Symmetries) else 0
                if not isinstance(game, Symmetries) or symmetry not in range(count):
                    raise InputError(f"{game.name} has no symmetry {shown(str(symmetry))}")
                start = game.transform(start[None], int(symmetry))[0]
        elif "state" in facts:
            start = from_stored(game, stored_rows(game, [facts["state"]]))[0]
        else:
            raise InputError("it does not say where it starts; save the episodes again")
        return _MoveLine(start, facts["moves"], facts.get("result"))

    def _variant(self, text: str) -> Any:
        game, variant = self._game, self._game.variant_for(text)
        if (variant.actions, variant.observation_shape) != (game.actions, game.observation_shape):
            raise InputError("its board has another size than the run's, which game.size sets")
        return notation_of(variant)

    def _played(
        self, group: list[tuple[Record, _MoveLine | None]], on_fault: OnFault
    ) -> Iterator[RecordedSteps]:
        lines, parts = [line for _, line in group if line], list[RecordedSteps]()
        are_legal = iter(self._play_together(lines, parts) if lines else ())
        for (number, text), line in group:
            if not (line and next(are_legal)):
                try:
                    parts.append(self._play_alone(text))
                except InputError as error:
                    on_fault(number, error)
        yield from [RecordedSteps.joined(parts)] if parts else ()

    def _play_together(self, lines: list[_MoveLine], parts: list[RecordedSteps]) -> Array:
        """Adds to `parts` the games whose moves are all legal, and gives which those are."""
        game, lengths = self._game, np.array([len(line.moves) for line in lines])
        moves, firsts = np.concatenate([line.moves for line in lines]), lengths.cumsum() - lengths
        finals = np.stack([line.start for line in lines])
        states, rewards = finals.repeat(lengths, axis=0), np.zeros((len(moves), game.players))
        ended, is_legal = np.zeros(len(lines), bool), np.ones(len(lines), bool)
        for turn in range(lengths.max()):
            if len(rows := np.flatnonzero(is_legal & (lengths > turn))):
                allowed = game.legal(finals[rows])[np.arange(len(rows)), moves[firsts[rows] + turn]]
                is_legal[rows] = allowed & ~ended[rows]
            if len(rows := rows[is_legal[rows]]):
                states[steps := firsts[rows] + turn] = finals[rows]
                finals[rows], rewards[steps], ended[rows] = game.step(finals[rows], moves[steps])
        played = RecordedSteps(lengths, ended, finals, states, moves, rewards)
        self._score(played, [line.result for line in lines])
        masks = [is_legal] * 3 + [is_legal.repeat(lengths)] * 3
        parts += [RecordedSteps(*map(np.compress, masks, played, [0] * 6))] * bool(is_legal.any())
        return is_legal

    def _play_alone(self, text: str | InputError) -> RecordedSteps:
        """Dice, and such as a foul, pay their rewards to the step before them."""
        if isinstance(text, InputError):
            raise text
        game, steps, done = self._game, list[tuple[Array, int, Array]](), False
        if not (line := self._saved(text)):
            variant = self._variant(text)
            said = variant.read_tree(text).text("RE") if isinstance(variant, GameTrees) else None
            start, moves = variant.position_history(text, variant.parse(text))
            line = _MoveLine(start, moves, said or _result_beside(text))
        state = line.start
        for move in line.moves:
            is_number = isinstance(move, int | np.integer) and not _is_ours(
                getattr(text, "facts", {})
            )
            if done and is_number:
                break  # People have played on, as past a draw that nobody claimed.
            if done:
                raise InputError("a move comes after the end of the game")
            if awaits_chance(game, state[None])[0]:
                number = move if is_number else parse_outcome(game, state, str(move))
                states, rewards, over = game.step(state[None], np.array([number]))
            elif isinstance(game, RecordedMoves) and (
                recorded := not is_number and game.recorded_move(state, str(move), True)
            ):
                states, rewards, over = recorded.transition
            else:
                state, number = (state, move) if is_number else game.enter_record(state, move)[:2]
                steps.append((state, number, np.zeros(game.players)))
                states, rewards, over = game.step(state[None], np.array([number]))
            state, done = states[0], bool(over[0])
            if steps:
                steps[-1][2][:] += rewards[0]
        if not steps:
            raise InputError("it is a position with no moves that lead to it")
        columns = map(np.array, zip(*steps, strict=True))
        played = RecordedSteps(np.array([len(steps)]), np.array([done]), state[None], *columns)
        self._score(played, [line.result])
        return played

    def _score(self, games: RecordedSteps, results: Sequence[str | None]) -> None:
        """A recorded result counts over the rules', which know no resignation or dead stones."""
        for game, (end, result) in enumerate(zip(games.lengths.cumsum(), results, strict=True)):
            if self._has_results and result and (first := self._reward_in(result)) is not None:
                paid = games.rewards[end - games.lengths[game] : end]
                paid[-1] += np.array([first, -first]) - paid.sum(axis=0)
                if games.ended[game] and self._has_dead_stones(games.finals[game], result, first):
                    # A game that is not over teaches no ownership.
                    games.finals[game] = games.states[end - 1]
                games.ended[game] = True

    def _has_dead_stones(self, final: Array, result: str, reward: int) -> bool:
        """Whether the record counts the last position otherwise than the rules do."""
        if not isinstance(self._game, Territory):
            return False
        lead, margin = self._game.count(final).lead, re.search(r"\+(\d+\.?\d*)?", str(result))
        return np.sign(lead) != reward or bool(margin and float(margin[1] or 0) != abs(lead))

    def _reward_in(self, result: str) -> int | None:
        """The first player's reward, if the text says what it is."""
        text = str(result).strip().lower()
        if text in ("1/2-1/2", "\xbd-\xbd", "1\u20442-1\u20442", "0.5-0.5", "draw", "jigo"):
            return 0
        if (score := re.fullmatch(r"(\d{1,3}) ?[-:] ?(\d{1,3})", text)) and text != "0-0":
            return int(np.sign(int(score[1]) - int(score[2])))
        for reward, colour in zip((1, -1), self._colours, strict=False):
            if re.match(rf"{colour[0]}\+|{colour}(\+| wins| won|$)", text):
                return reward
        return 0 if text == "0" and self._colours else None


def stored_rows(game: Game, given: Any) -> Array:
    """States [N, S] from a file, as the game stores them."""
    like = to_stored(game, game.reset(1, 1, np.random.default_rng(0)))
    with suppress(ValueError, TypeError, OverflowError):
        if (rows := np.array(given, like.dtype)).shape[1:] == like.shape[1:]:
            return rows
    raise InputError(f"its states are not those of {game.name} with the run's settings")


def _is_ours(facts: dict[str, Any]) -> bool:
    return "moves" in facts and ("zerodojo" in facts or {"format", "steps"} <= facts.keys())


def _result_beside(text: str) -> str | None:
    """A bare number could be a reward, or the winner's own."""
    facts = getattr(text, "facts", {})
    found = (str(facts[key]) for key in keys.find(facts, ("result", "winner", "outcome")))
    return next((one for one in found if not one.isdigit()), None)
