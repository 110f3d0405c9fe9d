"""A match's games, as results and as files, and its sequential test."""

import json
import pickle

import pytest

import zerodojo
from tests.support import ROOT, json_lines

PIG, TRICKS = (ROOT / f"examples/{name}.py" for name in ("pig", "tricks"))


def saved(tmp_path, game, a="random", games=4, **options):
    result = zerodojo.match(game, a, "random", games=games, save=tmp_path / "g.jsonl", **options)
    finals = list(zerodojo.read_positions(game, tmp_path / "g.jsonl"))
    assert len(finals) == len(result.games) == games
    for one, final in zip(result.games, finals, strict=True):
        assert final.over
        assert final.points == pytest.approx(one.returns)
        assert len(final.history) > len(one.opening) + len(one.moves)
    return result, finals


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("connect4", {}),
        ("gomoku", {"size": 9}),
        pytest.param("renju", {"opening_rule": "swap2"}, marks=pytest.mark.slow),
        ("rummikub", {"a": "max-tiles", "players": 3, "games": 2}),
        (PIG, {}),
        (TRICKS, {}),
        ("openspiel:backgammon", {"games": 2}),
        ("openspiel:tic_tac_toe", {}),
    ],
    ids=lambda one: getattr(one, "stem", str(one)),
)
def test_saved_games_read_back_with_their_moves_and_points(tmp_path, game, options):
    saved(tmp_path, game, **options)


def test_a_result_has_each_games_opening_moves_and_result(tmp_path):
    result, finals = saved(tmp_path, "connect4", games=6)
    lines = json_lines((tmp_path / "g.jsonl").read_text())
    for one, final, line in zip(result.games, finals, lines, strict=True):
        assert "".join(one.opening + one.moves) == str(final)
        assert one.result == (0.5 if final.winner is None else final.winner == one.seat)
        assert line["result"] == {0: "1-0", 1: "0-1", None: "1/2-1/2"}[final.winner]
        assert line["seats"][one.seat] == "A: random"
    assert result.games[0].opening == result.games[1].opening != result.games[2].opening
    assert sum(one.result for one in result.games) == pytest.approx(6 * result.score)
    assert pickle.loads(pickle.dumps(result)).games == result.games


def test_own_openings_and_their_mirror_images_are_saved(tmp_path):
    (book := tmp_path / "book.txt").write_text("12\n")
    result = saved(tmp_path, "connect4", openings=[book])[0]
    assert [one.opening for one in result.games[::2]] == [["1", "2"], ["7", "6"]]


def test_a_set_up_opening_is_saved_with_its_symmetry(tmp_path):
    (book := tmp_path / "book.sgf").write_text("(;GM[4]SZ[9]AB[aa][ab]AW[cd][ce];B[ee])")
    result = saved(tmp_path, "gomoku", size=9, openings=[book])[0]
    assert [one.symmetry for one in result.games] == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"moves": ["1"] * 7}, "move 7"),
        ({"moves": [1]}, "is damaged"),
        ({"game": "go"}, "is of go"),
        ({"symmetry": 9}, "no symmetry 9"),
        ({"size": [1]}, "numbers or names"),
    ],
)
def test_a_damaged_line_costs_only_its_own_game(change, cause):
    good, faults = {"zerodojo": 1, "game": "connect4", "seats": "AB", "moves": ["4"]}, []
    text = "\n".join(map(json.dumps, [good, good | change, good]))
    found = zerodojo.read_positions("connect4", text, on_error=faults.append)
    assert [*map(str, found)] == ["4", "4"]
    assert "line 2" in str(faults[0])
    assert cause in str(faults[0])


def test_a_sequential_test_stops_once_it_decides(cli):
    def match(a, b, *options):
        words = "match", "connect4", a, b, "--simulations", 0, "--games", 1000, *options
        return json_lines(cli(*words, "--json").out)[0]

    won = match("shipped", "random", "--sprt", "0,100")
    assert won["sprt"] == "H1"
    assert won["wins"] + won["losses"] + won["draws"] == 2 * sum(won["pentanomial"]) < 100
    assert match("random", "shipped", "--sprt", "-50,50")["sprt"] == "H0"
    alike = match("shipped", "shipped", "--sprt", "0,100")
    assert (alike["sprt"], alike["pentanomial"]) == ("H0", [0, 0, 16, 0, 0])
    assert match("shipped", "random", "--sprt", "0,5", "--games", 9)["sprt"] is None
    assert match("random", "random", "--games", 2)["sprt"] is None


def test_too_few_openings_decide_nothing(cli, tmp_path):
    (tmp_path / "book").write_text("44\n")
    options = "--openings", "book", "--sprt", "0,200", "--games", 60
    out = cli("match", "connect4", "shipped@8", "shipped@0", *options).out
    assert "After 60 games" in out
    assert "undecided; games repeat" in out


@pytest.mark.parametrize("bounds", ["5", "5,0", "a,b", "0,nan", "0,1e9", "0,1,2"])
def test_wrong_bounds_are_refused(refused, bounds):
    assert "--sprt takes" in refused("match", "connect4", "random", "random", "--sprt", bounds)


def test_an_episode_is_not_played_from_the_empty_board_if_it_began_elsewhere():
    episode = {"format": 1, "moves": ["4", "5"], "steps": []}
    game = zerodojo.make_game("connect4")
    starts = [game.draw(game.parse(text)) for text in ("-", "11")]
    text, faults = "\n".join(json.dumps(episode | {"start": start}) for start in starts), []
    found = zerodojo.read_positions("connect4", text, on_error=faults.append)
    assert [*map(str, found)] == ["45"]
    assert "line 2: the episode's opening moves are not stored" in str(*faults)
