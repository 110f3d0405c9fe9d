import pytest

import zerodojo
from zerodojo import InputError
from zerodojo.api.game_trees import GameTree, read_trees

FOUL = "h8 a1 i8 a3 j9 a5 j10 a7 j8"
RICH = (
    "(;GM[4]FF[4]CA[UTF-8]AP[Board\\:x:1]SZ[15]PB[山田]PW[Õie]RE[B+R]XY[one][two]"
    "C[好棋、ход \\] and \\\\ <b>\n# not a comment\n\nend];B[hh]LB[aa:A\\:][bb:2]TR[cc:cd]"
    "\n(;W[hg]C[main];C[alone];AB[aa]AE[hg]PL[W];W[];B[ii])"
    "\n(;W[ig]ZZ[?]\n(;B[gg])\n(;B[ii])))\n"
)


def tree_of(text, game="renju"):
    (tree,) = read_trees(game, text)
    return tree


def moves(nodes):
    return [node.move for node in nodes]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_sgf_comes_back_as_it_was(encoding):
    tree = tree_of(RICH.encode(encoding))
    assert moves(tree.nodes()) == [None, "h8", "h9", None, None, "pass", "i7", "i9", "g9", "i7"]
    assert tree.record() == RICH


def test_wide_punctuation_in_a_comment_is_kept():
    comment = "\uff3b\u2460\uff3d\u597d\u68cb\uff0c\u2026\uff01"
    assert tree_of(f"(;B[hh]C[{comment}])".encode()).main_line[1].comment == comment


def test_a_node_gives_what_the_record_says_of_it():
    tree = tree_of(RICH)
    assert tree.facts == {"black": "山田", "white": "Õie", "result": "B+R"}
    assert tree.root.comment == "好棋、ход ] and \\ <b>\n# not a comment\n\nend"
    assert tree.main_line[1].marks == {"a15": "A:", "b14": "2", "c13": "△", "c12": "△"}
    last = tree.main_line[-1]
    assert (last.move_number, last.position.to_move) == (4, 1)
    rows = last.position.facts["board"]
    assert (rows[0][0], rows[6][7], rows[7][7], rows[8][8]) == ("X", ".", "X", "X")
    assert next(zerodojo.read_positions("renju", RICH)).facts == last.position.facts


def test_a_move_adds_a_variation_or_finds_the_child():
    tree = tree_of("h8 h9 i8")
    first, main = tree.main_line[1:3]
    assert first.play("H9") is main
    added = first.play("g7").play("g8")
    added.comment = "a ] b \\"
    assert (added.path, tree.node_at([0, 1, 0])) == ([0, 1, 0], added)
    assert moves(tree.main_line) == [None, "h8", "h9", "i8"]
    with pytest.raises(InputError, match="taken"):
        first.play("h8")
    added.promote()
    tree.set_fact("black", "Ann")
    saved = tree_of(tree.record())
    assert moves(saved.nodes()) == [None, "h8", "g7", "g8", "h9", "i8"]
    assert (saved.main_line[-1].comment, saved.facts["black"]) == ("a ] b \\", "Ann")
    assert added.parent.delete() is first
    assert tree.record(".txt") == "h8 h9 i8\n"
    assert tree.record().endswith(";B[hh];W[hg];B[ih])\n")
    for wrong in (tree.root.delete, added.promote, lambda: tree.node_at([0, 1])):
        with pytest.raises(InputError):
            wrong()


def test_a_tree_starts_from_a_position_that_was_set_up():
    (start,) = zerodojo.read_positions(
        "gomoku", '{"black": "a1 b2", "to_move": "black", "size": 9}'
    )
    tree = GameTree(start.play("e5"))
    assert tree.record().endswith("SZ[9]RU[Freestyle]AB[ai][bh]PL[B];B[ee])\n")


def test_whose_turn_it_is_outlives_the_move_that_told_it():
    tree = tree_of("(;AB[aa][bb];B[hh])")
    tree.main_line[1].delete()
    assert tree_of(tree.record()).root.position.to_move == 0


def test_a_variation_that_cannot_be_played_is_reported_and_kept():
    tree = tree_of("(;B[hh](;W[aa])(;W[hh]C[kept]))")
    fork = tree.main_line[1]
    assert (moves(fork.children), fork.faults) == (["a15"], ["move 2: h8 is taken"])
    fork.children[0].delete()
    saved = tree_of(tree.record())
    assert saved.main_line[1].faults == fork.faults
    assert "W[hh]C[kept]" in saved.record()


def test_deep_and_wide_trees_need_no_recursion():
    deep = (
        "(;SZ[15]CA[UTF-8]"
        + "\n(;C[x]" * 3000
        + "\n(;B[hh])"
        + "\n(;B[aa]))" * 3000
        + "\n(;B[aa]))\n"
    )
    wide = "(;SZ[15]CA[UTF-8]" + "\n(;B[hh])" * 3000 + ")\n"
    for text, count in ((deep, 6003), (wide, 3001)):
        tree = tree_of(text)
        assert sum(1 for _ in tree.nodes()) == count
        assert tree.record() == text


def test_a_game_without_sgf_keeps_variations_and_writes_its_main_line():
    tree = tree_of("4453", "connect4")
    tree.main_line[2].play(1).promote()
    assert moves(tree.nodes()) == [None, "4", "4", "1", "5", "3"]
    assert (tree.record(), tree.record_suffixes, tree.keeps_variations) == (
        "441\n",
        (".txt",),
        False,
    )


@pytest.mark.parametrize("size", [15, 19])
def test_passes_and_a_last_foul_survive_text_and_sgf(size):
    position = zerodojo.new_game("renju", size=size).play("pass").play("pass")
    for move in FOUL.split():
        assert not position.over
        again = next(zerodojo.read_positions("renju", str(position)))
        assert (again.facts, again.to_move) == (position.facts, position.to_move)
        before, position = position, position.play(move, allow_foul=True)
    with pytest.raises(InputError, match="double three"):
        before.play("j8")
    for text in (str(position), position.record(".sgf"), GameTree(position).record()):
        (again,) = zerodojo.read_positions("renju", text)
        assert (again.over, again.winner, again.points) == (True, 1, [-1, 1])
        assert zerodojo.analyze("renju", text, player="patterns").best is None
    with pytest.raises(InputError, match="cannot hold a pass"):
        position.record(".psq")


def test_a_pass_gives_the_move_to_the_other_side():
    position = next(zerodojo.read_positions("renju", "h8 h9 i8 i9 j8 j9 g9 g8 k8 k9")).play("Pass")
    assert str(position).endswith("k9 pass")
    assert zerodojo.analyze("renju", position, player="patterns").best == "l9"
    assert zerodojo.make_game("renju").actions == 225
