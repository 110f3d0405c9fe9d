from collections import Counter

import numpy as np
import pytest

from zerodojo import InputError, make_game, new_game
from zerodojo.actors.search.trees import Trees
from zerodojo.games.go import board, features, tactics
from zerodojo.games.powers.stones import Point

GO = make_game("go")


class PlainGo:
    """Sets of points, and a set of every earlier position."""

    def __init__(self, size):
        self.size, self.stones, self.turn, self.seen = size, {}, 0, [{}]

    def region(self, stones, first):
        inside, border, pending = {first}, set(), [first]
        while pending:
            row, column = divmod(pending.pop(), self.size)
            for y, x in (
                (row - 1, column),
                (row + 1, column),
                (row, column - 1),
                (row, column + 1),
            ):
                if 0 <= y < self.size and 0 <= x < self.size:
                    point = y * self.size + x
                    if stones.get(point) != stones.get(first):
                        border.add(point)
                    elif point not in inside:
                        inside.add(point)
                        pending.append(point)
        return inside, border

    def after(self, move):
        """The stones, or why the move is illegal."""
        if move in self.stones:
            return "occupied"
        stones = self.stones | {move: self.turn}
        for rival in [one for one in self.region(stones, move)[1] if one in stones]:
            chain, border = self.region(stones, rival)
            if rival in stones and border <= stones.keys():
                stones = {point: stones[point] for point in stones.keys() - chain}
        if self.region(stones, move)[1] <= stones.keys():
            return "suicide"
        if stones in self.seen:
            return "ko" if stones in self.seen[-2:] else "superko"
        return stones

    def play(self, move):
        if move < self.size**2:
            self.seen.append(stones := self.after(move))
            self.stones = stones
        self.turn ^= 1

    def lead(self):
        owners = list(self.stones.values())
        for point in set(range(self.size**2)) - self.stones.keys():
            colours = {self.stones[one] for one in self.region(self.stones, point)[1]}
            owners += list(colours) * (len(colours) == 1)
        return owners.count(0) - owners.count(1)


def position(*rows, turn=0, game=GO):
    """The rows are the board's top ones."""
    cells = [
        (Point(x, game.size - 1 - y), one)
        for y, row in enumerate(rows)
        for x, one in enumerate(row)
    ]
    return game.set_up(*([point for point, one in cells if one == mark] for mark in "XO"), turn)


def names(mask):
    return {GO.move_name(move) for move in np.flatnonzero(mask)}


def searched(state):
    legal = GO.legal(state[None])
    return names(GO.branches(state[None], legal, legal)[0])


@pytest.mark.parametrize(("size", "games"), [(5, 14), (6, 2), (9, 1)])
def test_random_games_agree_with_a_plain_reference(size, games):
    game, rng, causes = make_game("go", size, komi=1), np.random.default_rng(size), Counter()
    moves, work = np.zeros(game.actions, np.int32), np.zeros(game.scratch_size, np.int16)
    for _ in range(games):
        state, plain, rewards = game.parse("-"), PlainGo(size), np.zeros(2, np.float32)
        done, passes, length = False, 0, 0
        while not done:
            found = [plain.after(move) for move in range(size**2)]
            causes.update(one for one in found if isinstance(one, str))
            legal = [move for move, one in enumerate(found) if isinstance(one, dict)]
            assert moves[: board.list_moves(state, moves, work)].tolist() == [*legal, size**2]
            is_pass = not legal or rng.random() < (0.15 if length < 8 * size**2 else 0.5) * (
                len(legal) < 5 and not passes
            )
            plain.play(move := size**2 if is_pass else int(rng.choice(legal)))
            done = board.play(state, move, rewards, work)
            passes, length = (passes + 1) * is_pass, length + 1
            assert done == (passes == 2 or length == game.max_steps)
            stones = game.stones(state[None])[0]
            assert {at: stones[at] - 1 for at in np.flatnonzero(stones)} == plain.stones
        assert game.count(state).lead == plain.lead() - 1
        assert np.sign(rewards).tolist() == [np.sign(plain.lead() - 1), np.sign(1 - plain.lead())]
    assert causes["suicide"] and (size > 5 or min(causes["ko"], causes["superko"]) > 2), causes


def test_random_games_agree_with_openspiel():
    rules = pytest.importorskip("pyspiel").load_game("go(board_size=9,komi=7.5)")
    rng, scored = np.random.default_rng(0), 0
    for _ in range(12):
        theirs, ours = rules.new_initial_state(), GO.reset(1, 1, rng)
        while not theirs.is_terminal():
            legal = np.flatnonzero(GO.legal(ours)[0]).tolist()
            # OpenSpiel allows a longer repetition, and calls it a draw.
            banned = {GO._move_named(name) for name in GO.position_facts(ours[0])["ko"]}
            assert legal == [move for move in theirs.legal_actions() if move not in banned]
            theirs.apply_action(move := int(rng.choice(legal)))
            ours, rewards, done = GO.step(ours, np.array([move]))
        if done[0] and any(theirs.returns()):
            assert np.sign(rewards[0]).tolist() == theirs.returns()
            scored += 1
    assert scored > 5


@pytest.mark.parametrize(
    ("moves", "cause"),
    [
        ("e5 E5", "e5 is occupied"),
        ("a2 j9 b1 a1", "a1 is suicide"),
        ("a2 b2 b1 c1 j9 a1 b1", "b1 would repeat a position, which the ko rule forbids"),
        ("i5", "'i5' is not a point such as c3, or pass; there is no column i"),
        ("k5", "k5 is off the 9x9 board"),
        ("e0", "e0 is off the 9x9 board"),
    ],
)
def test_an_illegal_move_is_told_its_cause(moves, cause):
    here, (*before, last) = new_game("go"), moves.split()
    for move in before:
        here = here.play(move)
    with pytest.raises(InputError, match=f"^{cause}$"):
        here.play(last)


def test_the_search_tells_apart_equal_boards_whose_histories_differ():
    taken = GO.parse("a2 b2 b1 c1 j9 a1")
    free = GO.set_up(GO.points_of(taken, 0), GO.points_of(taken, 1), 0, Point(0, 0))
    assert names(GO.legal(free[None]) ^ GO.legal(taken[None])) == {"b1"}
    both = np.stack([taken, free, GO.parse("e5 c3 g7 d4 c7"), GO.parse("g7 c3 e5 d4 c7")])
    assert len({*Trees(GO, 8, 1, True).keys_of(both)}) == 4
    restored = GO.from_stored(GO.to_stored(both))
    assert np.array_equal(GO.legal(restored), GO.legal(both))


@pytest.mark.parametrize(("komi", "winner"), [(80.5, 0), (81, None), (81.5, 1)])
def test_komi_decides_and_a_whole_one_can_draw(komi, winner):
    end = new_game(make_game("go", komi=komi)).play("e5").play("pass").play("pass")
    assert (end.over, end.winner) == (True, winner)
    assert GO.position_winner(end._state) == winner


def test_a_wider_win_is_worth_more():
    starts = np.stack([GO.with_komi(GO.parse("e5 pass"), komi) for komi in (80.5, 70.5, -300)])
    close, wider, widest = GO.step(starts, np.full(3, GO.pass_move))[1][:, 0]
    assert 0.75 < close < wider < widest < 1


@pytest.mark.parametrize("komi", [6.3, 400, float("nan")])
def test_a_senseless_komi_is_refused(komi):
    with pytest.raises(InputError, match="komi must be a multiple of"):
        make_game("go", komi=komi)


def test_training_climbs_through_the_sizes_with_a_spread_of_komi():
    game, rng = make_game("go", 9, 5, komi_spread=4), np.random.default_rng(0)
    starts = game.reset(1, 400, rng)
    assert game.level_names == ("5x5", "7x7", "9x9")
    assert game.legal(starts[:1]).sum() == 26
    assert game.board_margins(game.observe(starts[:1])) == [2]
    komis = np.array([*map(game.komi_of, starts)])
    assert 0.4 < (komis == 7.5).mean() < 0.65 and komis.min() < 1 and komis.max() > 14
    assert game.compiled.__name__ == GO.compiled.__name__


LIVING = ".X.X.OX..", "XXXXXXX..", "OOOOOOOO."


def test_pass_alive_areas_and_true_eyes_are_not_searched():
    filler = ("X" * 8 + ".", "O" * 8 + ".") * 2
    black, white = (searched(position(*LIVING, *filler, turn=turn)) for turn in range(2))
    assert {"a9", "c9", "e9", "pass"} & black == {"e9"}
    assert {"a9", "c9", "e9", "pass"} & white == set()
    settled = GO._analysed(position(*LIVING))[tactics.SETTLED + GO._points]
    assert names(settled == 1) == {f"{column}{row}" for column in "abcdefg" for row in (8, 9)}
    one_eye = GO._analysed(position(".X.XO", "XXOXO", "OOOOO"))
    assert not one_eye[tactics.SETTLED + GO._points].any()


def test_the_pass_is_searched_once_nothing_is_neutral_or_the_opponent_has_passed():
    assert "pass" not in searched(GO.parse("e5"))
    assert "pass" in searched(GO.parse("e5 pass"))
    walls = ["..XXXOO.."] * 9
    assert "pass" in searched(position(*walls))
    assert "pass" not in searched(position("O.XXXOO..", *walls[1:]))


@pytest.mark.parametrize(("breaker", "is_caught"), [(".", True), ("O", False)])
def test_ladders_are_read(breaker, is_caught):
    state = position("", "..XX", ".XO", "", "", "", f".....{breaker * 2}")
    assert names(GO.observe(state[None])[0, 6].ravel()) == ({"c7"} if is_caught else set())


def test_patterns_are_in_range_and_the_same_in_a_mirror():
    rng, found = np.random.default_rng(0), []
    states = GO.reset(1, 8, rng)
    for _ in range(70):
        states = GO.step(states, GO.opening_moves(states, rng))[0]
        found.append(states)
    states = np.concatenate(found)
    rows = GO.cell_patterns(states).rows.reshape(len(states), 81, -1)
    assert rows.min() >= 0 and rows[..., :4].max() < GO.line_kinds
    kinds = np.searchsorted(features._FIRST, rows[..., 4:], "right")
    assert (kinds == np.arange(1, 11)).all()
    for symmetry, images in enumerate(GO.move_symmetries[:, :-1]):
        turned = GO.cell_patterns(GO.transform(states, symmetry)).rows.reshape(rows.shape)
        # A ladder's hunter breaks a tie between two ataris by their order.
        assert (np.sort(turned[:, images]) == np.sort(rows)).all(axis=2).mean() > 0.99


def test_ownership_is_labelled_for_the_mover_and_only_by_a_finished_game():
    start = position(*["...X.O..."] * 9)
    after = GO.step(start[None], np.array([GO.pass_move]))[0]
    end = GO.step(after, np.array([GO.pass_move]))[0]
    labels = GO.auxiliary(np.r_[start[None], after], GO.from_stored(GO.to_stored(end.repeat(2, 0))))
    assert labels[0, :9].tolist() == [1, 1, 1, 1, 0.5, 0, 0, 0, 0]
    assert np.array_equal(labels[1], 1 - labels[0])
    assert np.isnan(GO.auxiliary(start[None], after)).all()


def test_a_count_removes_the_stones_that_the_other_side_owns():
    state = position("O..XO..X.", *["...XO...."] * 8)
    ownership = np.tile([0.9] * 4 + [-0.9] * 5, 9)
    count = GO.count(state, ownership)
    assert (count.dead, count.result, count.is_settled) == (["a9", "h9"], "W+16.5", True)
    assert GO.count(state).result == "W+7.5"
    unsure = GO.count(state, 0 * ownership)
    assert (unsure.dead, unsure.is_settled) == ([], False)


@pytest.mark.parametrize(
    ("size", "stones", "points"),
    [
        (19, 3, "d4 q16 d16"),
        (19, 7, "d4 q16 d16 q4 d10 q10 k10"),
        (13, 8, "d4 k10 d10 k4 d7 k7 g4 g10"),
        (9, 5, "c3 g7 c7 g3 e5"),
    ],
)
def test_the_fixed_handicap_is_that_of_gtp(size, stones, points):
    game = make_game("go", size)
    placed = [game.move_name(game.move_of(one)) for one in game.handicap_points(stones)]
    assert placed == points.split()
    with pytest.raises(InputError, match="2 to 4 stones, not 5"):
        make_game("go", 8).handicap_points(5)


def test_a_drawing_shows_the_last_move_and_the_komi():
    small = make_game("go", 5, komi=0.5)
    assert small.draw(small.parse("c3 b2")).splitlines() == [
        " 5 . . . . .",
        " 4 . . . . .",
        " 3 . . X . .",
        " 2 .(O). . .",
        " 1 . . . . .",
        "   a b c d e",
        "Black (X) to move; komi 0.5",
    ]
