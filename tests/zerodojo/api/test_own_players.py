import json
from importlib.metadata import EntryPoint, EntryPoints

import numpy as np
import pytest

import zerodojo
from tests.runs import SMALL
from tests.support import ROOT, json_lines
from zerodojo import InputError, make_game
from zerodojo.actors.play.names import named_player
from zerodojo.base import plugins
from zerodojo.web.training import forms

EXAMPLE = ROOT / "examples" / "lookahead.py"
INLINE = "cluster=inline", "replay.backend=sqlite", "run.dir=run"
PLAYER = """import numpy as np
import zerodojo

class {name}(zerodojo.Player):
    def choose({arguments}):
        return {moves}
"""


def source(moves="game.legal(states).argmax(axis=1)", name="Mine", arguments=None):
    return PLAYER.format(name=name, moves=moves, arguments=arguments or "self, game, states, rng")


class Leftmost(zerodojo.Player):
    def choose(self, game, states, rng):
        self.seen = states.copy()
        moves = game.legal(states).argmax(axis=1)
        states[:] = 0
        return moves


def test_the_example_wins_blocks_and_beats_random(cli):
    found = zerodojo.analyze_all("connect4", ["121212", "12121"], player=EXAMPLE)
    assert [one.best for one in found] == ["1", "1"]
    (result,) = json_lines(cli("match", "connect4", EXAMPLE, "random", "--json").out)
    assert result["score"] > 0.85


def test_a_person_plays_against_one_class_of_a_file(cli, refused, tmp_path):
    rightmost = source("6 - game.legal(states)[:, ::-1].argmax(axis=1)", "Right")
    (tmp_path / "two.py").write_text(source() + rightmost)
    assert "several players (Mine, Right)" in refused("play", "connect4", "--player", "two.py")
    out = cli("play", "connect4", "--player", "two.py:Right", typed="4\n4\n4\n4\n").out
    assert (out.count("zerodojo plays 7"), out.splitlines()[-1]) == (3, "You win.")


def test_an_entry_point_and_an_object_play_as_the_file_does(tmp_path, monkeypatch):
    (path := tmp_path / "installed_player.py").write_text(source())
    monkeypatch.syspath_prepend(tmp_path)
    points = EntryPoints([EntryPoint("left", "installed_player:Mine", "zerodojo.players")])
    monkeypatch.setattr(plugins, "entry_points", points.select)
    first, *others = (
        zerodojo.match("connect4", one, "random", games=20) for one in (path, "left", Leftmost())
    )
    assert others == [first, first]


def test_a_player_sees_its_own_view_and_nothing_hidden():
    game, player, rng = make_game("rummikub"), Leftmost(), np.random.default_rng(0)
    states = game.reset(game.levels, 4, rng)
    choices = named_player(game, player, rng).decisions(game, states, rng)
    assert (game.observe(player.seen) == game.observe(states)).all()
    assert (game.racks(player.seen)[:, 1] != game.racks(states)[:, 1]).any(axis=1).all()
    assert (game.racks(choices.states) == game.racks(states)).all()


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (source("1 / 0"), "line 6: ZeroDivisionError"),
        (source("np.full(len(states), 7)"), "line 5: choose gave the move 7, which is not legal"),
        (source("np.full(len(states), -1)"), "line 5: choose gave the move -1"),
        (source("np.zeros(len(states), int)"), "line 5: choose gave the move 0"),
        (source("3"), "line 5: choose must give one whole number for each state"),
        (source("None"), "line 5: choose must give"),
        (source("np.ones(len(states))"), "not float64"),
        (source(arguments="self, states"), "line 5: choose must take (self, game, states, rng)"),
        (source("(("), "line 6"),
        ("x = 1", "no subclass of zerodojo.Player"),
    ],
)
def test_a_fault_is_told_by_file_and_line(refused, tmp_path, code, message):
    (tmp_path / "mine.py").write_text(code)
    said = refused("match", "connect4", "mine.py", "random")
    assert said.startswith("error: mine.py")
    assert message in said


def test_a_faulty_opponent_is_refused_before_a_run_starts(refused, tmp_path):
    (tmp_path / "mine.py").write_text(source("1 / 0"))
    assert "mine.py, line 6" in refused("train", *SMALL, "evaluation.opponents=[mine.py]")
    assert not (tmp_path / "runs").exists()


def test_a_run_keeps_it_and_is_measured_against_it_after_a_move(cli, tmp_path):
    (path := tmp_path / "my code" / "mine.py").parent.mkdir()
    path.write_text(source())
    keys = "evaluation.opponents=[my code/mine.py]", "evaluation.final_games=4", "stop.steps=2"
    status, _, err = cli("train", *SMALL, *keys, *INLINE)
    assert status == 0, err
    path.unlink()
    (tmp_path / "run").rename(tmp_path / "moved")
    status, out, err = cli("resume", "moved", "evaluation.final_games=6", "--json")
    assert status == 0, err
    after = json.loads(out)["strength"]["after"]
    assert sum(after["vs_mine.py"][key] for key in ("wins", "draws", "losses")) == 6


def test_the_curriculum_promotes_on_the_score_against_it(cli, refused, tmp_path):
    (path := tmp_path / "my code" / "mine.py").parent.mkdir()
    path.write_text(source())
    (tmp_path / "levels.py").write_text(
        "import tests.toy_games as toys\nclass Two(toys.DoubleNim): levels = 2"
    )
    keys = "game=levels.py", "curriculum.baseline=my code/mine.py", "stop.steps=30", *INLINE
    assert "curriculum.baseline must be one of" in refused("train", *SMALL, *keys)
    often = "evaluation.every_seconds=0.1", "evaluation.games=4", f"evaluation.opponents=[{path}]"
    easy = "curriculum.window=4", "curriculum.threshold=0", "stop.steps=null", "stop.minutes=0.02"
    status, _, err = cli("train", *SMALL, *keys, *often, *easy)
    assert (status, " level 2 " in err) == (0, True), err


def test_two_players_of_one_name_are_refused(refused, tmp_path):
    (tmp_path / "lookahead.py").write_text(source())
    opponents = f"evaluation.opponents=[lookahead.py,{EXAMPLE}]"
    assert "two named 'lookahead.py'" in refused("train", *SMALL, opponents)


def test_a_browser_cannot_name_a_folder_of_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "__init__.py").write_text(source())
    assert forms.checked("evaluation.opponents=[random]")
    with pytest.raises(InputError, match="cannot name code"):
        forms.checked("evaluation.opponents=[random,mine]")
