"""FEN, EPD, moves and PGN, as people and other programs write them."""

import io
import json
import sys
from contextlib import suppress

import chess.pgn
import pytest
from hypothesis import given
from hypothesis import strategies as st

import zerodojo
from zerodojo import InputError
from zerodojo.games.chess.files import ChessMapper
from zerodojo.games.chess.notation import START_FEN
from zerodojo.games.chess.records import play_record

GAME = zerodojo.make_game("chess")
OPEN = "rnbqkbnr/pppp1ppp/8/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R b KQkq - 1 2"
PAWN = "4k3/P7/8/8/8/8/8/R3K2R w K - 0 1"
LICHESS = """[Event "Rated Blitz game"]
[Site "https://lichess.org/abcdefgh"]
[White "Müller; \\"Hans\\" {GM}"]
[Black "Ståhlberg"]
[Result "0-1"]
[WhiteElo "1500"]
[Variant "Standard"]
[Termination "Time forfeit"]

{ Before the game. } 1. e4 { [%eval 0.2] [%clk 0:03:00] } 1... e5 $1 2. Nf3?! { Café (best?) 1-0
# still the comment

[Round "in a comment"] } ( { Or } 2. f4 exf4 ( 2... d5 { [%csl Gd5,Re4] } ) 3. Nf3 +/- ) ; so
2... Nc6 3. Bc4 Bc5 4. 0-0
Nf6 { White resigns. } 0-1
"""
TWIC = """[Event "Open"]
[Result "1/2-1/2"]
[SetUp "1"]
[FEN "4k3/P7/8/8/8/8/8/R3K2R b K - 3 40"]

40...Kd7 41.a8=Q Kd6 42.O-O 1/2-1/2

[Event "Open"]
[Result "1-0"]

1-0

% An escaped line.
[Event "Nobody claims the draw"]
[Result "1-0"]

1.Nf3 Nf6 2.Ng1 Ng8 3.Nf3 Nf6 4.Ng1 Ng8 5.e4 1-0
"""
ENDS = [
    "r1bqk2r/pppp1ppp/2n2n2/2b1p3/2B1P3/5N2/PPPP1PPP/RNBQ1RK1 w kq - 6 5",
    "Q7/8/3k4/8/8/8/8/R4RK1 b - - 2 42",
    START_FEN,
    "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 5",
]


def fens(source, **options):
    return [*map(str, zerodojo.read_positions("chess", source, **options))]


@pytest.mark.parametrize(
    "text",
    [
        OPEN,
        OPEN.replace("-", "\u2013"),
        f'"{OPEN}",0.3',
        f"17. {OPEN} ;D1 29",
        f"position fen {START_FEN} moves e2e4 e7e5 g1f3",
        f"{START_FEN} moves e4 e5 Nf3",
        "startpos moves e2e4 e7e5 g1f3",
        "e2e4 e7e5 g1f3 # a remark",
        "E2E4, e7-e5, ♘f3!",
        "My game\n1.e4 e5\n2.nf3 *",
        f'{OPEN[:-4]} bm Nc6; id "two moves"; hmvc 1; fmvn 2;',
        f"id;FEN;rating\n7;{OPEN};1500",
        json.dumps({"fen": OPEN}),
        json.dumps({"moves": ["e2e4", "e7e5", "g1f3"]}),
        json.dumps({"variant": "fromPosition", "initialFen": START_FEN, "moves": "e4 e5 Nf3"}),
        json.dumps({"games": [{"rules": "chess", "pgn": '[White "a"]\n\n1. e4 e5 2. Nf3 *'}]}),
    ],
)
def test_each_way_of_writing_a_position(text):
    assert fens(text) == [OPEN]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("8/8/8/8/8/8/8/8", "needs the board, the side to move"),
        ("4k3/8/8/8/8/8/4K3 w - - 0 1", "7 ranks"),
        ("4k3/8/8/8/8/7/8/4K3 w - - 0 1", "rank 3 of the FEN has 7 squares"),
        ("4k3/8/8/8/8/X7/8/4K3 w - - 0 1", "'X', which is no piece"),
        ("8/8/8/8/8/8/8/4K3 w - - 0 1", "Black has 0 kings"),
        ("P3k3/8/8/8/8/8/8/4K3 w - - 0 1", "pawn on the first or the last rank"),
        ("4k3/8/8/8/8/P7/PPPPPPPP/4K3 w - - 0 1", "White has over 8 pawns"),
        ("4k3/8/8/8/8/8/8/4K3 x - - 0 1", "side to move is 'x'"),
        ("4k3/8/8/8/8/8/8/4K3 w q - 0 1", "right q needs its king on e8 and its rook on a8"),
        ("4k3/8/8/8/8/8/8/R3K3 w A - 0 1", "castling rights are 'A'"),
        ("4k3/8/8/8/8/8/8/4K3 w - e6 0 1", "no pawn has just passed"),
        ("4k3/8/8/8/8/8/8/4K3 w - - -1 1", "not in its two counts"),
        ("4k3/8/8/8/8/8/8/4K3 w - - 0 999999", "at most"),
        ("4k3/8/8/8/8/8/8/3KR3 w - - 0 1", "Black is in check, but White is to move"),
        ("e3e4", "there is no piece on e3"),
        ("e7e5", "pawn on e7 is Black's, and White is to move"),
        ("e2e4 e7e5 e4e5", "move 2: 'e4e5' is not legal: the pawn on e4 cannot move to e5"),
        ("g1h8", "the knight on g1 cannot move to h8"),
        ("e2e4 f7f6 d1h5 a7a6", "Black's king would be in check"),
        ("e1g1", "castling needs empty squares"),
        (f"{PAWN} moves e1c1", "White has lost the right to castle"),
        (f"{PAWN} moves a7a8", "as in a7a8q"),
        (f"{PAWN} moves h1h8q", "only a pawn"),
        ("1. e4 f6 2. Qh5+ a6", "not a legal move for Black, who is in check"),
        ("1. Nf3 a6 2. d3 a5 3. Nd2", "two pieces"),
        ("1. e4 e5 2. Sf3", "'Sf3' is not a move"),
        ("1. e4 -- 2. d4", "'--' is not a move"),
        ("1. f3 e5 2. g4 Qh4# 3. a3", "after the end of the game"),
        ("1. e4 (1. d4 e5", "brackets do not match"),
        ("1. e4 1-0 e5", "after the result"),
        ('[Variant "Chess960"]\n1. e4', "variant 'Chess960'"),
        ('[Result "1-0"]\n1. e4 0-1', "1-0 in its tags, but 0-1"),
        (f"{OPEN},{OPEN}", "several FENs"),
    ],
)
def test_a_fault_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        fens(text)


_PIECES = [
    *PAWN.split(),
    *'(){}[];"*-/ ',
    "\n",
    "1.",
    "e4",
    "e5",
    "e2e4",
    "0-0",
    "1-0",
    "$1",
    "moves",
]


@given(st.lists(st.sampled_from(_PIECES), max_size=12), st.sampled_from(["", PAWN, '[FEN "']))
def test_any_text_is_read_or_refused(pieces, start):
    with suppress(InputError):
        for position in zerodojo.read_positions("chess", f"{start} {' '.join(pieces)}"):
            assert fens(str(position)) == [str(position)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_pgn_as_it_is_saved(encoding, newline):
    assert fens((LICHESS + TWIC).replace("\n", newline).encode(encoding)) == ENDS


def test_latin_1_may_show_only_late_in_a_long_file():
    early = '[Event "' + "x" * 1_000 + '"]\n*\n'
    assert fens((early * 80 + LICHESS).encode("latin-1"))[80:] == ENDS[:1]


def test_a_faulty_game_costs_only_itself():
    faults = []
    assert fens('[Event "a"]\n1. e4 { never closed\n' + TWIC, on_error=faults.append) == ENDS[1:]
    assert [str(one) for one in faults] == ["line 1: the bracket at '{ never closed' is astray"]


def test_a_recorded_game_has_its_result_and_stops_where_the_rules_do():
    mapper = ChessMapper(GAME)
    assert mapper.read_game(LICHESS)[2] == "0-1"
    _, moves, result = mapper.read_game(TWIC.partition("line.\n")[2])
    assert (len(moves), result) == (8, "1-0")


def as_python_chess_reads(text):
    game = chess.pgn.read_game(io.StringIO(text))
    return dict(game.headers), game.accept(chess.pgn.StringExporter(headers=False)), game.errors


def test_a_tree_keeps_its_comments_variations_and_tags():
    tree, *others = zerodojo.read_trees("chess", LICHESS + TWIC)
    assert [str(one.main_line[-1].position) for one in (tree, *others)] == ENDS
    assert (tree.facts["white"], tree.facts["result"]) == ('Müller; "Hans" {GM}', "B+")
    assert tree.node_at([0, 0, 1, 1]).marks.keys() == {"d5", "e4"}
    assert [node.move for node in tree.node_at([0, 0, 1]).line[3:]] == ["f2f4", "e5f4", "g1f3"]
    tree.main_line[1].play("c7c5").comment = "Sharp"
    expected = (
        LICHESS.replace("; so", "")
        .replace('"] }', '"] so }')
        .replace("$1", "$1 (1... c5 { Sharp })")
    )
    assert as_python_chess_reads(tree.record()) == as_python_chess_reads(expected)
    assert fens("".join(one.record() for one in others)) == ENDS[1:]


def test_a_faulty_variation_is_told_and_kept():
    (tree,) = zerodojo.read_trees("chess", "1. e4 (1. Ke2 e5) e5")
    assert tree.root.faults == ["move 1: 'Ke2' is not a legal move for White"]
    assert "1. e4 ( 1. Ke2 e5 ) 1... e5 *" in tree.record()


def test_a_match_is_saved_as_pgn(tmp_path):
    result = zerodojo.match("chess", "random", "random", games=2, save=tmp_path / "games.pgn")
    with open(tmp_path / "games.pgn") as file:
        games = [*iter(lambda: chess.pgn.read_game(file), None)]
    assert [game.errors for game in games] == [[], []]
    results = [game.end().board().result(claim_draw=True) for game in games]
    assert [game.headers["Result"] for game in games] == results
    assert results.count("1/2-1/2") == result.draws


def test_only_san_and_pgn_need_python_chess(monkeypatch):
    monkeypatch.setitem(sys.modules, "chess", None)
    play_record.cache_clear()
    (position,) = zerodojo.read_positions("chess", f"{START_FEN} moves e2e4 e7e5 g1f3")
    assert str(zerodojo.GameTree(position).main_line[-1].position) == OPEN
    for needs_it in (
        lambda: fens(TWIC),
        lambda: position.play("Nc6"),
        lambda: position.record(".pgn"),
    ):
        with pytest.raises(
            InputError, match=r"SAN or PGN needs chess: pip install 'zerodojo\[chess\]'"
        ):
            needs_it()


def test_the_board_is_drawn_for_the_side_to_move():
    first, *_, last = repr(zerodojo.new_game("chess").play("e4")).splitlines()
    assert (first, last) == ("1  R N B K Q B N R", "   h g f e d c b a   Black to move")
    assert repr(*zerodojo.read_positions("chess", "1. f3 e5 2. g4 Qh4#")).endswith(
        "Black wins by checkmate"
    )
