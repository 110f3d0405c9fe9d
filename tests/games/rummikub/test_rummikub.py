import json
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest

from tests.support import joined, play_episodes
from zerodojo import InputError, make_game
from zerodojo.games.play.moves import offer_at_random, random_moves
from zerodojo.games.rummikub import rules
from zerodojo.games.rummikub.game import MAX_TILES_SCORES
from zerodojo.games.rummikub.optimiser import best_plays
from zerodojo.games.rummikub.position import read_position
from zerodojo.games.rummikub.tiles import (
    FACE_VALUES,
    JOKER,
    KINDS,
    count_sets,
    count_tiles,
    list_tiles,
    read_tile,
    set_points,
)

GAME = make_game("rummikub")


def sets_of(text):
    return [[*map(read_tile, part.split())] for part in text.split("|") if part.strip()]


def position(rack, table="", opened=True, **more):
    facts = {"rack": rack, "table": table.split("|"), "opened": opened}
    text = json.dumps(facts | more)
    return GAME.variant_for(text).parse(text)


def max_tiles(state):
    states, moves = GAME.baseline_moves("max-tiles", state[None], None)
    return GAME.move_record(states[0], moves[0])


@cache
def most_points(tiles, top):
    """By trying every set of up to five for the first tile; -1 if the tiles make no sets."""
    best = -1 if tiles else 0
    for others in {pick for size in (2, 3, 4) for pick in combinations(tiles[1:], size)}:
        if points := set_points((tiles[0], *others), top):
            rest = tuple(list_tiles(count_tiles(tiles[1:]) - count_tiles(others)))
            if (later := most_points(rest, top)) >= 0:
                best = max(best, points + later)
    return best


def small_position(rng, top):
    pool = [tile for tile in range(KINDS) if FACE_VALUES[tile] <= top] * 2
    pool = rng.permutation(
        [tile for tile in pool if tile // 13 != 3 or rng.random() < 0.4]
    ).tolist()
    table = []
    for _ in range(60):
        pick = rng.choice(len(pool), rng.integers(3, 5), replace=False)
        if len(table) < 2 and set_points([pool[index] for index in pick], top):
            table.append([pool.pop(index) for index in sorted(pick, reverse=True)])
    pool.sort(key=lambda tile: tile != JOKER or rng.random() < 0.5)
    return table, count_tiles(pool[:6])


@pytest.mark.parametrize("seed", range(60))
def test_the_optimiser_lists_the_plays_that_brute_force_does(seed):
    rng = np.random.default_rng(seed)
    top, meld = int(rng.integers(3, 8)), (0, 0, 12)[seed % 3]
    table, rack = small_position(rng, top)
    scores, threshold = rng.integers(-4, 6, KINDS) / 2, rng.choice([0, 1.5, np.inf])
    totals, held = {}, np.flatnonzero(rack)
    for counts in product(*(range(rack[tile] + 1) for tile in held)):
        play = count_tiles(np.repeat(held, counts))
        tiles = tuple(list_tiles(play + (0 if meld else count_sets(table))))
        if any(counts) and most_points(tiles, top) >= meld:
            totals[tuple(play)] = play @ scores
    ranked = sorted(totals.values(), reverse=True)
    found = best_plays(table, rack, scores, meld, threshold, cap=5, top=top)
    assert [play.score for play in found] == [x for x in ranked if x >= ranked[0] - threshold][:5]
    assert len({tuple(play.tiles) for play in found} & totals.keys()) == len(found)
    for play in found:
        assert all(set_points(tiles, top) for tiles in play.table)
        assert (count_sets(play.table) == count_sets(table) + play.tiles).all()
        assert sum(set_points(tiles, top) for tiles in play.table[len(table) :]) >= meld


def test_an_answer_does_not_depend_on_the_searches_before_it():
    table, rack = small_position(np.random.default_rng(1), 7)
    rack[:7] = 2 - count_sets(table)[:7]
    answers = {
        str(best_plays(table, rack, np.ones(KINDS), threshold=np.inf, cap=9, top=7))
        for _ in range(130)
    }
    assert len(answers) == 1


@pytest.mark.parametrize("name", ["turns", "initial_meld"])
def test_published_positions_get_the_most_tiles_and_the_most_points(data, name):
    for line in (data / "rummikub" / f"{name}.jsonl").read_text().splitlines():
        row, state = json.loads(line), GAME.parse(line)
        best = max_tiles(state)
        assert len(best["play"]) == row["max_tiles"]
        # The check of a person's turn shares no code with the optimiser.
        laid, move = GAME.lay_table(state, [[*map(read_tile, tiles)] for tiles in best["table"]])
        assert GAME.move_record(laid, move)["play"] == best["play"]
        if "max_points" in row:
            known = read_position(line)
            plays = best_plays(known.table, known.rack, FACE_VALUES)
            assert sum(play.score for play in plays) == row["max_points"]


def test_a_rack_of_every_tile_is_solved():
    scores = np.random.default_rng(0).normal(size=KINDS)
    (everything,) = best_plays([], np.full(KINDS, 2), MAX_TILES_SCORES)
    (some,) = best_plays([], np.full(KINDS, 2), scores)
    assert everything.tiles.sum() == 106
    assert 0 < some.score <= 2 * scores.clip(0).sum()


@pytest.mark.parametrize(
    ("tiles", "points"),
    [
        ("k1 k2 k3", 6),
        ("r13 j r12", 36),
        ("j j k5", 18),
        ("j j k13", 39),
        ("k7 b7 o7 j", 28),
        ("k7 b7 o7 r7 j", 0),
        ("k7 k7 b7", 0),
        ("k12 k13 k1", 0),
        ("k1 j k4", 0),
        ("k1 k2", 0),
    ],
)
def test_what_a_set_is_worth(tiles, points):
    assert set_points(sets_of(tiles)[0]) == points


@pytest.mark.parametrize(
    ("rack", "table", "opened", "play", "after"),
    [
        ("r4 k9", "k1 k2 k3|r1 r2 r3", True, "r4", "k1 k2 k3|r1 r2 r3 r4"),
        ("k3 b9", "k1 k2 k3 k4 k5", True, "k3", "k1 k2 k3|k3 k4 k5"),
        ("b4 o4 r9", "k1 k2 k3 k4", True, "b4 o4", "k1 k2 k3|k4 b4 o4"),
        ("r8 r9 r10 k4", "k1 k2 k3", False, "", "k1 k2 k3"),
        ("r9 r10 j k4", "k1 k2 k3", False, "r9 r10 j", "k1 k2 k3|r9 r10 j"),
        ("k5 b5 o5 r5 j r9", "", True, "k5 b5 o5 r5", "k5 b5 o5 r5"),
    ],
)
def test_max_tiles_rearranges_no_more_than_it_must_and_keeps_jokers(
    rack, table, opened, play, after
):
    best = max_tiles(position(rack, table, opened))
    assert best == {"play": play.split(), "table": [part.split() for part in after.split("|")]}


@pytest.mark.parametrize("players", [2, 3, 4])
def test_no_tile_is_lost_and_every_offer_passes_the_check_of_a_persons_turn(players):
    game, rng = make_game("rummikub", players=players), np.random.default_rng(players)
    state, done = game.reset(game.levels, 1, rng), [False]
    assert game.racks(state).sum(axis=2).tolist() == [[14] * players]
    while not done[0]:
        state = offer_at_random(game, state, rng)
        move = random_moves(game.legal(state), rng)
        table = [[*map(read_tile, one)] for one in game.move_record(state[0], move[0])["table"]]
        laid, own_move = game.lay_table(state[0], table)
        assert game.move_text(laid, own_move) == game.move_text(state[0], move[0])
        state, rewards, done = game.step(laid[None], np.array([own_move]))
        pool = count_tiles(state[0, rules.POOL :][: state[0, rules.POOL_SIZE]])
        assert (pool + count_sets(table) + game.racks(state)[0].sum(axis=0) == 2).all()
    left = game.racks(state)[0] @ np.array([*FACE_VALUES[:JOKER], 30])
    lowest = left == left.min()
    assert rewards[0].tolist() == np.where(lowest, lowest.sum() == 1, -1).tolist()


@pytest.mark.parametrize(("own", "reward"), [("k13 r13", 1), ("k13 r13 b4", 0), ("j k1", -1)])
def test_when_all_pass_the_lowest_rack_wins_with_a_joker_as_30(own, reward):
    state = position(own)[None]
    state[0, rules.POOL_SIZE] = 0
    GAME.racks(state)[0, 1] = count_tiles(sets_of("o12 b13 k5")[0])
    state, _, done = GAME.step(state, np.array([0]))
    assert not done[0]
    _, rewards, done = GAME.step(state, np.array([0]))
    assert (done[0], rewards[0].tolist()) == (True, [reward, -reward])


def test_going_out_is_forced_and_wins():
    state = position("k4 j", "k1 k2 k3")[None]
    assert GAME.play_forced(state)[1].tolist() == [[1, -1]]
    assert GAME.forced(position("k4 j", "k1 k2 k3", opened=False)[None])[0] == -1


@pytest.mark.parametrize(
    ("after", "opened", "cause"),
    [
        ("k1 k2 k3|r1 r2", True, "'r1 r2' is neither a run nor a group"),
        ("k2 k3 k4", True, "k1 must stay on the table"),
        ("k1 k2 k3 k4 k5", True, "your rack has no k5"),
        ("k1 k2 k3 k4", False, "from the rack alone"),
        ("k1 k2 k3|r1 r2 r3", False, "needs 30 points, and this has 6"),
    ],
)
def test_a_wrong_turn_is_refused_by_name(after, opened, cause):
    with pytest.raises(InputError, match=cause):
        GAME.lay_table(position("r1 r2 r3 k4", "k1 k2 k3", opened), sets_of(after))


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        ({"rack": "k1 k1", "table": "k1 k2 k3"}, "third copy of k1"),
        ({"rack": "j j j"}, "third copy of j"),
        ({"rack": "k14"}, "unknown tile 'k14'"),
        ({"rack": "g3"}, "unknown tile 'g3'"),
        ({"rack": "k1", "table": "k1 k2 k4"}, "'k1 k2 k4' is neither"),
        ({"rack": "k1", "opened": "maybe"}, "true or false"),
        ({"rack": "k1", "table": "k1 k2 k3", "opened": None}, "initial meld"),
        ({"rack": "k1", "opponents": [60, 60]}, "only 105 are unseen"),
        ({"rack": 7}, "rack must be a list"),
    ],
)
def test_an_impossible_position_is_refused_by_name(facts, cause):
    with pytest.raises(InputError, match=cause):
        position(**facts)


def test_tiles_are_read_as_people_type_them():
    assert [*map(read_tile, ["R7", " red 7", "r07", "Joker"])] == [read_tile("r7")] * 3 + [JOKER]


def test_a_forced_finish_is_stored_beside_the_plays_that_it_must_beat():
    episodes = joined(play_episodes(GAME, 60, games=4))
    states = GAME.from_stored(episodes.states)
    finishes = GAME.forced(states) == 1
    assert (episodes.moves[finishes] == 1).all()
    assert (episodes.policy_lengths[finishes] == 1).all()
    assert GAME.legal(states[finishes]).sum(axis=1).max() > 2
