"""Open-ended analysis, the review of a game, and the other parts of the study board."""

from functools import reduce
from urllib.parse import parse_qsl

import pytest

import zerodojo
from zerodojo.api.game_trees import GameTree, read_studies, whole_record
from zerodojo.api.pondering import Ponderer, review
from zerodojo.api.positions import set_up
from zerodojo.web.boards.records import position_in, query_of
from zerodojo.web.boards.study import outline


def position(game, text):
    (found,) = zerodojo.read_positions(game, text)
    return found


def ponderer(game, text, **more):
    return Ponderer(position(game, text), zerodojo.load(game), **more)


def test_the_analysis_goes_on_from_where_it_was_and_its_lines_can_be_played():
    start = position("connect4", "-")
    thinker = ponderer("connect4", "-")
    first, second = (thinker.ponder(4, simulations=2_000) for _ in range(2))
    assert first.simulations >= 2_000
    assert second.simulations >= first.simulations + 2_000
    assert not second.is_final
    # Connect Four is solved: only the middle column wins.
    assert second.candidates[0].move == "4"
    assert second.candidates[0].value > max(one.value for one in second.candidates[1:])
    assert len({one.move for one in second.candidates}) == 4
    for candidate in second.candidates:
        assert len(reduce(zerodojo.Position.play, candidate.line, start).history) > 4


@pytest.mark.parametrize(("game", "text"), [("connect4", "-"), ("renju", "h8 h9")])
def test_a_full_graph_is_pruned_and_the_analysis_goes_on_in_the_same_memory(game, text):
    thinker = ponderer(game, text, megabytes=19)
    search = thinker._search
    held, room = search.trees.bytes, search.trees.forest.nodes.shape[1]
    findings = thinker.ponder(3, simulations=4 * room)
    assert findings.simulations >= 4 * room
    assert search.trees.bytes == held <= 3 * 2**20
    assert len(findings.candidates[0].line) > 4
    reduce(zerodojo.Position.play, findings.candidates[0].line, position(game, text))


@pytest.mark.parametrize(
    ("game", "text", "wins"),
    [("connect4", "4433", {"2", "5"}), ("gomoku", "h8 a1 i8 a3 j8 a5", {"g8", "k8"})],
)
def test_a_proof_ends_the_analysis(game, text, wins):
    findings = ponderer(game, text).ponder(3, simulations=5_000)
    best = findings.candidates[0]
    assert findings.is_final
    assert (best.proven, best.value) == (True, 1)
    assert best.move in wins
    assert reduce(zerodojo.Position.play, best.line, position(game, text)).winner == 0


def test_even_with_no_time_the_analysis_names_a_move():
    assert ponderer("connect4", "4").ponder(3, seconds=0).candidates


def test_a_finished_game_and_a_puzzle_are_refused():
    with pytest.raises(zerodojo.InputError, match="the game is over"):
        ponderer("connect4", "1212121")
    with pytest.raises(zerodojo.InputError, match="not a game of two"):
        Ponderer(zerodojo.new_game("figure_sudoku"), zerodojo.load("figure_sudoku"))


def test_the_review_finds_a_missed_win_and_a_missed_block():
    # Red has three in column 4 and plays 7. Yellow could then win in column 1, and does.
    game = position("connect4", "41414171").history
    verdicts = {one.ply: one for one in review(game, zerodojo.load("connect4"), 200)}
    assert list(verdicts) == [*reversed(range(9))]
    assert [verdicts[ply].value for ply in (6, 7, 8)] == [1, -1, -1]
    fault = verdicts[6].fault
    assert (fault.grade, fault.better.move, fault.played_value) == ("blunder", "4", -1)
    assert verdicts[7].fault is None
    assert verdicts[0].fault is None


@pytest.mark.parametrize(
    "moves", ["-", "4", "4453", "1212121", "44444433322256", "1234567123456722"]
)
def test_discs_that_are_set_up_get_moves_that_lead_to_them(moves):
    rows = position("connect4", moves).facts["board"]
    assert set_up(zerodojo.new_game("connect4"), rows, 0).facts["board"] == rows


@pytest.mark.parametrize(
    ("rows", "cause"),
    [(["XX....."], "have 2 and 0 pieces"), (["X......", "O......"], "no game reaches")],
)
def test_discs_that_no_game_leads_to_are_refused(rows, cause):
    with pytest.raises(zerodojo.InputError, match=cause):
        set_up(zerodojo.new_game("connect4"), ["......."] * (6 - len(rows)) + rows, 0)


def test_a_study_keeps_variations_comments_and_players():
    tree = GameTree(position("connect4", "445"))
    tree.main_line[1].play("3").comment = 'Or "this"]'
    tree.set_fact("black", "Ada")
    text = whole_record(tree)
    (read,) = read_studies("connect4", text.encode())
    assert [(node.move, node.comment) for node in read.nodes()][2:] == [
        ("4", ""),
        ("5", ""),
        ("3", 'Or "this"]'),
    ]
    assert read.facts == {"black": "Ada"}
    for damaged, cause in [
        (text[:-9], "damaged"),
        (text.replace('"parent": 2', '"parent": 9'), "damaged"),
        (text.replace('"format": 1', '"format": 2'), "update zerodojo"),
    ]:
        with pytest.raises(zerodojo.InputError, match=cause):
            read_studies("connect4", damaged.encode())


def test_a_link_holds_stones_that_were_set_up_and_the_moves_since():
    rows = ["." * 9] * 7 + ["..OO.....", "X........"]
    played = set_up(zerodojo.new_game("gomoku", size=9, rule="standard"), rows, 1).play("e2")
    query = query_of(played, "standard")
    assert query == "v=1&rule=standard&size=9&turn=white&black=a1&white=c2_d2&moves=e2"
    linked = position_in("gomoku", dict(parse_qsl(query)))
    assert (linked.facts, linked.to_move, linked.last_move) == (played.facts, 0, "e2")


@pytest.mark.parametrize(
    ("game", "query", "cause"),
    [
        ("renju", {"size": "99"}, "size"),
        ("renju", {"size": "x"}, "size"),
        ("renju", {"rule": "standard"}, "rule"),
        ("renju", {"black": "h8", "white": "h8"}, "no free point"),
        ("renju", {"turn": "red"}, "turn"),
        ("renju", {"v": "2"}, "newer"),
        ("connect4", {"black": "a1"}, "by their moves"),
        ("connect4", {"moves": "4_8"}, "move 2"),
        ("connect4", {"moves": "4_" * 5_000}, "longer than"),
    ],
)
def test_a_faulty_link_is_refused_with_its_cause(game, query, cause):
    with pytest.raises(zerodojo.InputError, match=cause):
        position_in(game, query)


def test_the_list_of_a_large_tree_folds_the_variations_that_are_not_entered():
    tree = GameTree(zerodojo.new_game("connect4"))
    level = [tree.root]
    for _ in range(4):
        level = [node.play(column) for node in level for column in "1234567"]
    line = tree.node_at([3, 2, 1, 5]).line
    listed = {node for run in outline(tree, line) for node in run.nodes}
    assert listed >= {*line[1:], *tree.main_line[1:], *tree.root.children}
    assert len(listed) == 7 * 7
