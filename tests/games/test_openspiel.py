"""OpenSpiel's games, against OpenSpiel itself."""

import copy

import numpy as np
import pyspiel
import pytest

from tests.support import joined, play_episodes, random_states
from zerodojo import CHANCE, InputError, analyze, check_game, make_game, new_game, read_positions
from zerodojo.actors.inference.chooser import exact_backend
from zerodojo.games.checks.peeking import find_peeking
from zerodojo.games.openspiel import histories as stretches
from zerodojo.learner.alphazero import AlphaZero
from zerodojo.learner.nets.build import untrained_model
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.settings import AlgoSettings

QUICK = "backgammon", "pig", "2048", "catch", "cliff_walking", "othello", "hex(swap=true)"
WITH_OPTIONS = "backgammon(scoring_type=full_scoring)", "pig(players=3)", "go(board_size=5)"


def agrees(description, seed):
    """One random game, move by move. Gives its length."""
    game, rules = make_game(f"openspiel:{description}"), pyspiel.load_game(description)
    rng, real = np.random.default_rng(seed), rules.new_initial_state()
    state, total, moves = game.reset(1, 1, rng), np.zeros(game.players), 0
    while not real.is_terminal():
        if real.is_chance_node():
            assert game.to_move(state)[0] == CHANCE
            chances, expected = game.chances(state)[0], dict(real.chance_outcomes())
            assert {one: chances[one] for one in chances.nonzero()[0]} == pytest.approx(expected)
            move = rng.choice(
                list(expected), p=np.array([*expected.values()]) / sum(expected.values())
            )
        else:
            assert game.to_move(state)[0] == real.current_player()
            assert np.flatnonzero(game.legal(state)).tolist() == sorted(real.legal_actions())
            if moves % 50 == 0:
                seen = game.observe(game.to_stored(state))[0, : -game.players]
                assert np.sort(seen, None) == pytest.approx(np.sort(real.observation_tensor()))
            move, moves = rng.choice(real.legal_actions()), moves + 1
        real.apply_action(move)
        state, rewards, done = game.step(state, np.array([move]))
        total += rewards[0]
        assert done[0] == real.is_terminal()
    assert total == pytest.approx(real.returns())
    assert moves <= game.max_steps
    assert not game.legal(state).any()
    return moves


@pytest.mark.parametrize("description", QUICK + WITH_OPTIONS)
def test_a_game_agrees_with_openspiel(description):
    assert all(agrees(description, seed) for seed in range(3))


def reads_back(description):
    """The text of a random game, by OpenSpiel's names and by its numbers."""
    game, rng = make_game(f"openspiel:{description}"), np.random.default_rng(0)
    end, numbers = new_game(game), []
    while not end.over and len(numbers) < 200:
        is_chance = end.to_move == CHANCE
        moves = np.flatnonzero((game.chances if is_chance else game.legal)(end._state[None]))
        numbers.append(str(rng.choice(moves)))
        end = end.play(numbers[-1])
    again = [next(read_positions(game, text)) for text in (str(end), " ".join(numbers))]
    return all(
        (repr(one), str(one), one.winner, one.points)
        == (repr(end), str(end), end.winner, end.points)
        for one in again
    )


@pytest.mark.parametrize("description", ["tic_tac_toe", "2048", "banqi", "nim", "catch"])
def test_a_record_reads_back_as_it_was_played(description):
    assert reads_back(description)


def test_a_won_record_has_its_winner():
    end = next(read_positions("openspiel:tic_tac_toe", "0 3 1 4 2"))
    assert (end.winner, end.points, str(end)[:13]) == (0, [1, -1], "x(0,0) o(1,0)")


def test_an_analysis_names_every_move():
    found = analyze("openspiel:tic_tac_toe", "0 4", player="rollouts@50")
    assert found.best == found.line[0] and found.best in found.policy
    assert {name[:2] for name in found.policy} == {"x("}
    game = make_game("openspiel:tic_tac_toe")
    assert game.line_names(game.parse("0 4"), [1, 2]) == ["x(0,1)", "o(0,2)"]


def test_directions_are_no_columns_and_a_model_that_took_them_so_plays_as_before():
    game = make_game("openspiel:2048")
    assert (game.move_layout, make_game("openspiel:connect_four").move_layout) == (
        "flat",
        "columns",
    )
    older = copy.copy(game)
    older.move_layout = "columns"
    model, seen = (
        untrained_model(older, NetSettings(blocks=1)),
        game.observe(random_states(game, 4)),
    )
    model.weights["cells.weight"][:] = np.linspace(-1, 1, 32)[:, None, None]
    loaded = StoredModel.from_bytes(model.to_bytes())
    logits = exact_backend(older, model)(seen)[0]
    assert np.ptp(logits, axis=1).all()
    assert exact_backend(game, loaded)(seen)[0] == pytest.approx(logits, abs=1e-4)


@pytest.mark.slow
def test_every_game_agrees_with_openspiel_or_is_refused_with_the_reason():
    """The docs give these counts."""
    usable, refused = [], {}
    for name in pyspiel.registered_names():
        try:
            make_game(f"openspiel:{name}")
        except InputError as error:
            refused[name] = str(error)
            continue
        usable.append(name)
        assert all(agrees(name, seed) for seed in range(2)), name
        assert reads_back(name) and not find_peeking(make_game(f"openspiel:{name}")), name
    assert all("cannot be used: it" in text or "cannot load" in text for text in refused.values())
    assert (len(usable), len(refused)) == (40, 86)


def test_hex_with_a_swap_is_played_past_its_declared_length():
    lengths = {agrees("hex(board_size=2,swap=true)", seed) for seed in range(40)}
    assert max(lengths) > pyspiel.load_game("hex(board_size=2,swap=true)").max_game_length()


def test_a_long_game_is_found_again_when_its_real_states_are_forgotten(monkeypatch):
    monkeypatch.setattr(stretches, "LONGEST_STRETCH", 7)
    monkeypatch.setattr(stretches, "_REAL_STATES", 0)
    histories = stretches.Histories(pyspiel.load_game("othello"), 100)
    rows, lines = [histories.starts(1)], [[]]
    while not (real := histories.reals(rows[-1])[0]).is_terminal():
        lines.append([*lines[-1], real.legal_actions()[0]])
        rows.append(histories.after(rows[-1], np.array(lines[-1][-1:]), [real])[0])
    assert [real.history() for real in histories.reals(np.concatenate(rows))] == lines
    with pytest.raises(InputError, match="does not have the start"):
        stretches.Histories(pyspiel.load_game("othello"), 100).reals(rows[-1])


@pytest.mark.parametrize("name", ["pig(winscore=10)", "catch", "cliff_walking"])
def test_a_game_with_chance_or_points_conforms(name):
    assert check_game(f"openspiel:{name}", games=3) == []


def test_falling_off_the_cliff_is_not_solved():
    def walk(*moves):
        position = new_game("openspiel:cliff_walking")
        for move in moves:
            position = position.play(move)
        return position.over, position.points, position.winner

    assert walk("RIGHT") == (True, [-100], None)
    assert walk("UP", *["RIGHT"] * 7, "DOWN") == (True, [-9], 0)


def test_a_replay_that_stored_lists_of_moves_gives_the_same_positions():
    game = make_game("openspiel:tic_tac_toe")
    episodes = joined(play_episodes(game, 12, forced_share=1.0))
    states, finals = [], []
    for moves in np.split(episodes.moves + 1, np.cumsum(episodes.lengths)[:-1]):
        lists = [np.pad(moves[:length], (0, 9 - length)) for length in range(len(moves) + 1)]
        states, finals = states + lists[:-1], [*finals, lists[-1]]
    older = type(episodes)(
        **vars(episodes) | {"states": np.uint16(states), "finals": np.uint16(finals)}
    )
    algo = AlphaZero(game, AlgoSettings(), 9)
    assert algo.to_positions(older).tobytes() == algo.to_positions(episodes).tobytes()
