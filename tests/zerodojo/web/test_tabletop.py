"""What the page of an own game is given to show, for every kind of game."""

import random
from functools import partial

import pytest

import zerodojo
from tests.support import ROOT
from tests.zerodojo.web.own_games import DROPS, SEALED
from zerodojo.api.tabletop.agents import SceneAgent
from zerodojo.api.tabletop.games import OwnGame, own_games
from zerodojo.api.tabletop.scenes import first_scene
from zerodojo.web.library import Library
from zerodojo.web.own import status

EXAMPLES = ROOT / "examples"


def start(name, viewer=0):
    return first_scene(zerodojo.make_game(name), None, viewer)


def played(scene, *names):
    line = [scene]
    for name in names:
        line.append(line[-1].after({text: move for move, text in line[-1].moves.items()}[name]))
    return line


def picture(scene):
    marks = {"empty": ".", "dot": "+", "across": "-", "down": "|", "void": " "}
    text = "".join(marks.get(piece.kind, str(piece.owner)) for piece in scene.pieces)
    width = len(scene.setup.style.board.columns)
    return [text[at : at + width] for at in range(0, len(text), width)]


def written(tmp_path, source):
    (path := tmp_path / "game.py").write_text(source)
    return str(path)


def test_othello_shows_its_flips_and_says_that_a_player_moves_again_after_a_pass():
    line = played(start(EXAMPLES / "othello.py"), *["d3", "c3", "b3", "b2", "f5", "a3", "a1", "c1"])
    assert picture(line[-1])[:5] == ["0.1.....", ".1......", "1100....", "...00...", "...000.."]
    assert status.situation(line, 1) == "You played c1. Your move again."


def test_dots_and_boxes_has_lines_and_owned_boxes():
    scene = played(start(EXAMPLES / "dots_and_boxes.py"), "b1", "a2", "c2", "b3")[-1]
    assert (picture(scene)[:3], scene.to_move) == (["+-+.+.+", "|1|....", "+-+.+.+"], 1)


@pytest.mark.parametrize("top_first", [True, False])
def test_a_game_with_no_drawing_is_read_off_its_planes(tmp_path, top_first):
    line = played(start(f"{written(tmp_path, DROPS)}(top_first={top_first})"), "0", "0", "3")
    assert picture(line[-2]) == ["....", "1...", "0..."]
    assert picture(line[-1]) == ["....", "1...", "0..0"]


def test_an_openspiel_board_is_the_way_up_that_it_is_drawn_and_its_pass_is_a_button():
    pytest.importorskip("pyspiel")
    scene = played(start("openspiel:go(board_size=3)"), "Ba1", "Wc3")[-1]
    board = scene.setup.style.board
    assert (picture(scene), board.ranks, board.files) == (["..1", "...", "0.."], [*"321"], [*"abc"])
    assert [name for move, name in scene.moves.items() if board.index_of(move) is None] == ["BPASS"]


def test_chance_moves_by_itself_and_points_add_up():
    line = [start(EXAMPLES / "game2048.py")]
    assert len([word for word in line[0].drawing.split() if word != "."]) == 2
    while line[-1].moves:
        line.append(line[-1].after(random.choice([*line[-1].moves])))
    tiles = [int(word) for word in line[-1].drawing.split()]
    fours = sum(one.played.outcomes[0].startswith("4") for one in line[1:])
    fours += line[0].drawing.split().count("4")
    points = sum(tile * (tile.bit_length() - 2) for tile in tiles) - 4 * fours
    assert status.situation(line, 0).endswith(f"You scored {points:,}.")


def test_hints_solve_a_table_puzzle_with_no_spare_move_and_notice_a_mistake():
    line = [start(EXAMPLES / "queens.py")]
    hint = partial(SceneAgent().hint, who="rollouts", simulations=8)
    while line[-1].moves:
        assert not [name for name in line[-1].moves.values() if "!" in name]
        line.append(line[-1].after(hint(line[-1]).move))
    assert status.situation(line, 0).endswith("Solved!")
    assert [row.count("0") for row in picture(line[-1])] == [1] * 12
    solution = {scene.played.move for scene in line[1:]}
    for wrong in (line[0].after(move) for move in line[0].moves.keys() - solution):
        assert not wrong.moves or hint(wrong).reason == "no solution is left, so undo a move"


def test_a_move_that_the_other_player_cannot_see_is_not_told(tmp_path):
    first = start(written(tmp_path, SEALED), viewer=1)
    assert not first.moves
    lines = [[first, first.after(move)] for move in range(3)]
    shown = {(status.situation(line, 1), status.log(line, 1), line[1].drawing) for line in lines}
    assert shown == {
        ("Player 1 played a hidden move. Your move.", "1. Player 1: a hidden move", "[1 0]")
    }
    own = start(written(tmp_path, SEALED), viewer=0).after(2)
    assert (own.played.name, own.drawing, own.moves) == ("2", "[ 1 73]", {})


def test_a_faulty_game_and_two_of_one_name_are_refused(tmp_path):
    with pytest.raises(zerodojo.InputError, match=r"fails check-game: .*ZeroDivisionError"):
        OwnGame(written(tmp_path, DROPS.replace("= -states,", "= 1 // 0,")))
    with pytest.raises(zerodojo.InputError, match="are both named in_a_row"):
        own_games([f"{EXAMPLES}/in_a_row", f"{EXAMPLES}/in_a_row(rows=4)"])
    assert own_games(["renju"]) == {}


def test_an_upload_cannot_choose_a_games_parameters(tmp_path):
    library = Library(tmp_path, own_games([f"{EXAMPLES}/in_a_row"]))
    other, same = (
        zerodojo.load("untrained", f"{EXAMPLES}/in_a_row(rows={rows})").to_bytes()
        for rows in (5, 6)
    )
    with pytest.raises(zerodojo.InputError, match="with rows=5, not rows=6"):
        library.keep_upload("other", other)
    assert library.keep_upload("same", same).game == "in_a_row"


def test_an_openspiel_run_is_not_taken_for_the_built_in_game_of_its_name(tmp_path):
    (run := tmp_path / "run").mkdir()
    (run / "config.yaml").write_text("game: {name: gomoku, source: openspiel}")
    (run / "model.safetensors").touch()
    assert [one.game for one in Library(tmp_path).models().values()] == ["openspiel:gomoku"]
