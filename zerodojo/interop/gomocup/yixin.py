"""Yixin-Board's extensions: analysis, forbidden points, and the steps of two opening rules.

Its coordinates are the row and then the column. The rules are the same on a mirrored board, so
they can be read and answered as if they were x and y.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

import zerodojo
from zerodojo.actors.play.players import Player, TreePlayer
from zerodojo.actors.search.analysis import Analyser, Option
from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array
from zerodojo.games.play.moves import forced_moves
from zerodojo.games.play.opening_rules import COLOURS, MOST_DECLARED, SWAP2, TWO, Negotiation
from zerodojo.games.powers.stones import Point
from zerodojo.interop.gomocup.engine import FIRST_OF_TWO, GomocupEngine
from zerodojo.interop.gomocup.loader import free_bytes
from zerodojo.interop.serving import split_word
from zerodojo.interop.thinking import analysing

_SOOSORV = "soosorv-8"
_VALUE_SCALE, _PROVEN = 1_000, 10_000
_USUAL_HASH_BITS, _MOST_HASH_BITS = 18, 22
"""Of kilobytes."""
_UNLIMITED, _MOST_MOVES, _LONGEST_LINE, _BALANCED_TRIES = 2**30, 400, 20, 12

# Commands that we only read to their end: what follows them, and what we lack for them. Those with
# nothing lacking get no answer: Yixin-Board sends them unasked, and a stop may come after the move.
_UNSUPPORTED = {
    ("", ""): "stop yxstop yxhashclear yxblockpathreset yxsavedatabase",
    ("points", ""): "yxquerydatabaseall yxquerydatabaseallt",
    ("points", "database"): "yxquerydatabaseone yxquerydatabasetext yxsetbestmovedatabase"
    " yxclearbestmovedatabase yxeditlabeldatabase yxedittvddatabase yxedittextdatabase"
    " yxdeletedatabaseone yxdeletedatabaseall",
    ("path", "database"): "yxsetdatabase yxdbtopos yxdbtotxt yxdbtotxtall yxtxttodb yxlibtodb"
    " yxdbtolib yxdbsplit yxdbmerge",
    ("", "database"): "yxdbcheck yxdbfix",
    ("path", "hash table to save or load"): "yxhashdump yxhashload",
    ("", "hash table"): "yxshowhashusage",
    ("points", "blocked paths; yxblock blocks single moves"): "yxblockpath yxblockpathundo",
    ("", "forbidden points but those of the rules"): "yxforbid",
    ("", "draw offers or resignations"): "yxdraw yxresign",
}
_SKIPPED = {word: kind for kind, words in _UNSUPPORTED.items() for word in words.split()}


class YixinEngine(GomocupEngine):
    def answer(self, line: str) -> str | None:
        if (word := split_word(line)[0]) not in _SKIPPED:
            return super().answer(line)
        follows, lacking = _SKIPPED[word]
        if follows:
            (self.block if follows == "points" else self.commands.line)()
        return lacking and f"ERROR zerodojo has no {lacking}"

    def do_yxshowinfo(self, _: str) -> str:
        self.say(f"MESSAGE zerodojo {zerodojo.__version__}")
        self.say(f"MESSAGE INFO MAX_THREAD_NUM {self.loader.most_threads}")
        return f"MESSAGE INFO MAX_HASH_SIZE {_MOST_HASH_BITS}"

    def do_yxboard(self, _: str) -> None:
        lines = self.block()
        self.board = self.board.from_lines(lines)

    def do_yxshowforbid(self, _: str) -> str:
        self.limits.check()
        fouls = sorted(map(self._xy, self.game.forbidden(self.board.state(self.game))))
        return f"FORBID {''.join(f'{x:02}{y:02}' for x, y in fouls)}."

    def do_yxblock(self, _: str) -> None:
        self.blocked |= {self.board.name(self.board.point(line)) for line in self.block()}

    def do_yxblockundo(self, _: str) -> None:
        self.blocked -= {self.board.name(self.board.point(line)) for line in self.block()}

    def do_yxblockreset(self, _: str) -> None:
        self.blocked.clear()

    def think_yxnbest(self, text: str) -> str:
        count = _whole_number(text, "the number of moves", 1, _MOST_MOVES)
        return self.reply(self.board.for_the_next_move(), count)

    def think_yxsearchdefend(self, _: str) -> str:
        return self.reply(self.board.for_the_next_move(), _MOST_MOVES)

    def choose(self, player: Player, state: Array, ranked: int) -> int:
        """As an analysis, if the manager asks for `ranked` moves or for anything else of one."""
        limits, is_needed = self.limits, ranked or self.blocked
        is_bounded = limits["max_node"] or 0 < limits["max_depth"] < self.game.actions
        if isinstance(player, TreePlayer) and (is_needed or is_bounded or limits["show_detail"]):
            return self._analyse(Analyser(player.search), state, ranked)
        if is_needed:
            raise InputError("only a model can rank moves or leave some out")
        return super().choose(player, state, ranked)

    def _analyse(self, search: Analyser, state: Array, ranked: int) -> int:
        game, limits, count = self.game, self.limits, ranked or 1
        legal = game.legal(state[None])[0]
        barred = legal & [self._name(move) in self.blocked for move in range(game.actions)]
        if not (legal & ~barred).any():
            raise InputError("every move is blocked")
        kilobytes = min(limits["hash_size"] or 2**_USUAL_HASH_BITS, 2**_MOST_HASH_BITS)
        memory = min(1024 * kilobytes, free_bytes(limits["max_memory"]))
        search.start(state, int(memory), barred if barred.any() else None)
        search.deepen(1, count)
        forced = forced_moves(game, state[None])[0]
        if ranked or forced < 0 or barred[forced]:
            nodes, depth = (
                min(limits[key] or _UNLIMITED, _UNLIMITED) for key in ("max_node", "max_depth")
            )
            for _ in analysing(search, count, nodes, depth, self._seconds_unless_stopped):
                if limits["show_detail"]:
                    self._report(search.options(count), search.simulations)
        options = search.options(count)
        if ranked or limits["show_detail"]:
            self._report(options, search.simulations)
        return options[0].line[0]

    def _seconds_unless_stopped(self) -> float:
        return 0 if self.must_answer() else self.seconds_left()

    def _report(self, options: Sequence[Option], nodes: int) -> None:
        """REALTIME lines mark Yixin-Board's board, and the others go to its log."""
        if self.limits["show_detail"]:
            marks, best = ["REFRESH"], options[0]
            for one in options:
                kinds = ["LOSE"] if one.proven and one.value < 0 else ["POS", "DONE"]
                marks += [f"{kind} {self._name(one.line[0])}" for kind in kinds]
            marks += [f"BEST {self._name(best.line[0])}", f"VAL {_value(best)}"]
            for mark in (*marks, f"PV {self._line(best)}"):
                self.say(f"MESSAGE REALTIME {mark}")
        for rank, one in enumerate(options, 1):
            self.say(
                f"MESSAGE ({rank}) value {_value(one)} | win {(1 + one.value) / 2:.1%}"
                f" | nodes {one.visits} of {nodes} | {self._line(one)}"
            )

    def think_yxbalanceone(self, text: str, stones: int = 1) -> None:
        """Stones that bring the value near to `text`, for the side that places the first."""
        bias = _whole_number(text or "0", "the value", -_VALUE_SCALE, _VALUE_SCALE) / _VALUE_SCALE
        board, game = self.board, self.game
        for number in range(stones):
            player, board = self.player(1 / (stones - number)), board.for_the_next_move()
            if not isinstance(player, TreePlayer):
                raise InputError("only a player with values can balance a position")
            moves = np.flatnonzero(game.legal(state := self.unfinished(board)[None])[0])
            after, _, done = game.step(state.repeat(len(moves), axis=0), moves)
            if done.all():
                raise InputError("every move ends the game")
            moves, after, wanted = moves[~done], after[~done], bias if number else -bias
            rows = abs(player.raw_values(after) - wanted).argsort()[:_BALANCED_TRIES]
            row = rows[abs(player.appraise(after[rows]) - wanted).argmin()]
            board = board.with_stone(game.point_of(moves[row]), True)
        self.board = board
        for point in [*board.stones][-stones:]:
            self.say(board.name(point))

    def think_yxbalancetwo(self, text: str) -> None:
        self.think_yxbalanceone(text, stones=2)

    def think_yxswap2step1(self, _: str) -> None:
        self._tell_stones("SWAP2", self.opening(SWAP2))

    def think_yxswap2step2(self, _: str) -> None:
        opening = self.opening(SWAP2, [*self.board.stones], 3)
        if (choice := self.action(opening, FIRST_OF_TWO)) == TWO:
            self._tell_stones("SWAP2", opening.after(TWO))
        else:
            self.say(f"MESSAGE SWAP2 SWAP1 {_swaps(opening, choice)}")

    def think_yxswap2step3(self, _: str) -> str:
        opening = self.opening(SWAP2, [*self.board.stones], 5)
        return f"MESSAGE SWAP2 SWAP2 {_swaps(opening, self.action(opening))}"

    def think_yxsoosorvstep1(self, _: str) -> None:
        self._tell_stones("SOOSORV", self.opening(_SOOSORV))

    def think_yxsoosorvstep2(self, _: str) -> str:
        opening = self.opening(_SOOSORV, self.read_points(), 3)
        return f"MESSAGE SOOSORV SWAP1 {_swaps(opening, self.action(opening))}"

    def think_yxsoosorvstep3(self, _: str) -> str:
        opening = self.opening(_SOOSORV, self.read_points(), 3).after("stay")
        opening = opening.after(self.action(opening, FIRST_OF_TWO))
        return f"MESSAGE SOOSORV MOVE4 {self._name(opening.moves[3], ' ')} {self.action(opening)}"

    def think_yxsoosorvstep4(self, text: str) -> str:
        opening = self._declared(self.read_points(), text)
        return f"MESSAGE SOOSORV SWAP2 {_swaps(opening, self.action(opening))}"

    def think_yxsoosorvstep5(self, text: str) -> None:
        opening = self._declared(self.read_points(), text).after("stay")
        while opening.kind == "offer":
            opening = opening.after(self.action(opening))
        for told in ("REFRESH", *(self._name(offer, " ") for offer in opening.offers), "DONE"):
            self.say(f"MESSAGE SOOSORV MOVE5 {told}")

    def think_yxsoosorvstep6(self, _: str) -> str:
        points = self.read_points()
        opening = self._declared(points[:4], str(len(points[4:]))).after("stay")
        # The manager is the referee, and may let symmetrical offers pass.
        offers = tuple(opening.game.move_at(opening.state, point) for point in points[4:])
        opening = replace(opening, stages=opening.stages[1:], offers=offers)
        picked = opening.after(self.action(opening)).moves[-1]
        return f"MESSAGE SOOSORV MOVE5C {self._name(picked, ' ')}"

    def _declared(self, points: Sequence[Point], text: str) -> Negotiation:
        number = _whole_number(text, "the number of fifth moves", 1, MOST_DECLARED)
        return self.opening(_SOOSORV, points, 4).after(str(number))

    def _tell_stones(self, title: str, opening: Negotiation) -> None:
        self.place_stones(opening)
        for number, point in [*enumerate(self.board.stones, 1)][len(opening.moves) :]:
            self.say("MESSAGE {} MOVE{} {} {}".format(title, number, *self.board.xy(point)))

    def _xy(self, move: int) -> tuple[int, int]:
        return self.board.xy(self.game.point_of(move))

    def _name(self, move: int, separator: str = ",") -> str:
        return separator.join(map(str, self._xy(move)))

    def _line(self, option: Option) -> str:
        """By the labels of Yixin-Board, whose first coordinate is the row from the top."""
        cells = map(self._xy, option.line[:_LONGEST_LINE])
        return " ".join(f"{chr(ord('A') + column)}{self.board.size - row}" for row, column in cells)


def _value(option: Option) -> int:
    return round(option.value * (_PROVEN if option.proven else _VALUE_SCALE))


def _swaps(opening: Negotiation, choice: str) -> str:
    """Whoever chooses holds the colour that is to move."""
    return "NO" if choice == COLOURS[opening.turn] else "YES"


def _whole_number(text: str, what: str, least: int, most: int) -> int:
    if re.fullmatch(r"[-+]?[0-9]{1,9}", text) and least <= int(text) <= most:
        return int(text)
    raise InputError(f"{what} must be a whole number from {least} to {most}, not {shown(text)}")
