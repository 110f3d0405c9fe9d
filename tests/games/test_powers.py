"""How a game gets its powers, and what becomes of one that still asks for them by flags."""

import pickle
import shutil

import numpy as np
import pytest

import zerodojo
from tests.support import ROOT, random_states
from tests.toy_games import DoubleNim
from zerodojo import Game, InputError, check_game, make_game
from zerodojo.base.plugins import Plugin
from zerodojo.games import powers
from zerodojo.games.powers.notation import notation_of
from zerodojo.games.registry import own_game

RELEASED, EXAMPLES = ROOT / "tests" / "released" / "games", ROOT / "examples"
FLAGS = [
    ("auxiliary_planes", 1, "AuxiliaryTargets"),
    ("move_symmetries", np.array([[0, 1]]), "Symmetries"),
    ("baseline_names", ("greedy",), "Baselines"),
    ("has_solver", True, "Solver"),
    ("has_margins", True, "BoardSizes"),
    ("record_suffixes", (".txt",), "Records"),
    ("hides_things", True, "ImperfectInformation"),
    ("move_features", 3, "CandidateMoves"),
    ("prunes_to_replies", True, "Pruning"),
    ("branches", len, "Pruning"),
    ("forced", len, "ForcedMoves"),
    ("to_stored", len, "CompactStorage"),
    ("playout", len, "FastPlayouts"),
    ("opening_moves", len, "Openings"),
]
LEANING = """
import numpy as np
from tests.toy_games import DoubleNim

class LeansOnDefaults(DoubleNim):
    def __init__(self, replies=False):
        self.prunes_to_replies = replies

    def reset(self, level, count, rng):
        return np.tile([6, 0], (count, 1))

    def forced(self, states):
        return np.where(states[:, 0] <= 2, states[:, 0] - 1, super().forced(states))

    def branches(self, states, legal, logits):
        return super().branches(states, legal, logits)

    def move_name(self, move):
        return f"take{super().move_name(move + 1)}"

    def parse(self, text):
        return super().parse(text.replace(",", " "))
"""
UNTURNED = """
import zerodojo
from tests.toy_games import DoubleNim

class Unturned(zerodojo.Symmetries, DoubleNim):
    def __init__(self):
        self.move_symmetries = None

    def transform(self, states, symmetry):
        return states[:, self.move_symmetries[symmetry]]
"""


def powers_of(game):
    return {power.__name__ for power in powers.Power.__subclasses__() if isinstance(game, power)}


def in_a_run(folder, text):
    (folder / "config.yaml").write_text("format: 1\n")
    (folder / "game.py").write_text(text)
    return folder / "game.py"


def test_game_itself_is_five_methods():
    methods = {name for name in dir(Game) if callable(getattr(Game, name)) and name[0] != "_"}
    assert methods == Game.__abstractmethods__ == {"reset", "to_move", "legal", "step", "observe"}


@pytest.mark.parametrize("bases", [(Game, powers.Solver), (powers.Solver, Game)])
def test_a_power_may_be_listed_before_or_after_game(bases):
    assert "winning_lines" in type("Mine", bases, {}).__abstractmethods__


def test_outcomes_and_chances_are_enough_for_chance():
    game = type("Dice", (DoubleNim,), {"outcomes": 6, "chances": len})()
    assert powers_of(make_game(game)) == {"Chance"}


@pytest.mark.parametrize("outcomes", [3, ["win", "loss"], np.arange(3)])
def test_an_attribute_that_happens_to_be_called_outcomes_is_no_chance(outcomes):
    game = type("Named", (DoubleNim,), {"outcomes": outcomes})()
    assert not isinstance(game, powers.Chance)
    assert check_game(game, games=2) == []


def test_a_game_with_no_notation_gets_the_default_one_and_stays_as_it_is():
    notation = notation_of(game := DoubleNim())
    assert notation is notation_of(game)
    assert (notation.move_name(1), notation.draw(np.array([4, 1]))) == ("1", "[4 1]")
    assert powers_of(pickle.loads(pickle.dumps(game))) == set()


def test_methods_of_notation_are_in_force_without_its_base_class():
    class Named(DoubleNim):
        def move_name(self, move):
            return f"take{super().move_name(move + 1)}"

    assert check_game(Named(), games=2) == []
    assert zerodojo.analyze(Named(), "-", player="rollouts@4").best in ("take1", "take2")


@pytest.mark.parametrize(("flag", "value", "power"), FLAGS)
def test_a_flag_or_a_method_without_its_power_is_refused_with_the_step(flag, value, power):
    setattr(one := DoubleNim(), flag, value)
    for game in (one, type("DoubleNim", (DoubleNim,), {flag: value})()):
        step = f"have {flag}; add zerodojo.{power} to the base classes of DoubleNim$"
        with pytest.raises(InputError, match=step):
            zerodojo.match(game, "random", "random")


def test_a_flag_that_is_off_or_a_namesake_of_a_method_asks_for_nothing():
    members = {"hides_things": False, "move_symmetries": None, "forced": True, "branches": 3}
    assert powers_of(make_game(type("Plain", (DoubleNim,), members)())) == set()


@pytest.mark.parametrize(
    ("name", "power"), [("dots_and_boxes", "Symmetries"), ("tricks", "ImperfectInformation")]
)
def test_a_released_example_is_refused_until_it_has_taken_the_step(name, power, tmp_path):
    with pytest.raises(
        InputError, match=rf"{name}.py, line \d+: .* add zerodojo.{power} to the base"
    ):
        make_game(RELEASED / f"{name}.py")
    text = (RELEASED / f"{name}.py").read_text()
    text = text.replace("(zerodojo.Game)", f"(zerodojo.Game, zerodojo.{power})")
    (path := tmp_path / "upgraded.py").write_text(text)
    assert powers_of(make_game(path)) == {power}


@pytest.mark.parametrize("name", ["dots_and_boxes", "tricks", "queens"])
def test_a_runs_copy_of_a_released_example_has_its_powers_and_plays_as_todays_does(name, tmp_path):
    old = make_game(in_a_run(tmp_path, (RELEASED / f"{name}.py").read_text()))
    new = make_game(EXAMPLES / f"{name}.py")
    assert powers_of(old) - {"Notation"} == powers_of(new) - {"Notation"} != set()
    assert check_game(old, games=4) == []
    states = random_states(old, 8)
    assert np.array_equal(old.observe(states), new.observe(random_states(new, 8)))
    assert old.draw(states[0]) == new.draw(states[0])


def test_a_runs_copy_may_call_the_defaults_that_it_inherited_on_a_machine_without_it(tmp_path):
    sent = pickle.dumps(Plugin.find("game", str(in_a_run(tmp_path, LEANING))))
    shutil.rmtree(tmp_path)
    game, pruned = (own_game(pickle.loads(sent), {"replies": one}) for one in (False, True))
    state = notation_of(game).parse("take2,take2")
    assert game.play_forced(state[None])[1].tolist() == [[-1, 1]]
    assert (game.prunes_in_matches, pruned.prunes_in_matches) == (False, True)
    assert check_game(game) == []


def test_only_a_runs_copy_may_turn_its_symmetries_off(tmp_path):
    (path := tmp_path / "unturned.py").write_text(UNTURNED)
    with pytest.raises(InputError, match="needs the attributes move_symmetries"):
        make_game(path)
    assert check_game(in_a_run(tmp_path, UNTURNED)) == []


def test_a_run_whose_game_has_flags_resumes_and_plays(cli, tmp_path):
    small = "cluster=inline", "stop.steps=2", "actors.games=8", "replay.min_positions=32"
    quick = "search.simulations=4", "learner.batch_size=16", "evaluation.final_games=0"
    run, game = tmp_path / "run", f"{EXAMPLES}/tricks.py"
    zerodojo.train(game, *small, *quick, "wandb.mode=disabled", f"run.dir={run}")
    shutil.copy(RELEASED / "tricks.py", run / "game.py")
    # Without its power it would be refused, as the search would see the other hand.
    assert cli("resume", run, "stop.steps=2", "--trust")[0] == 0
    assert zerodojo.load(run).info["steps"] == 4
    played = zerodojo.match(run / "game.py", run, "random", games=2, simulations=4)
    assert played.wins + played.draws + played.losses == 2
