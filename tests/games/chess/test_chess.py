"""The rules, against published counts and python-chess, and the patterns."""

import chess
import numpy as np
import pytest

import zerodojo
from zerodojo.games.chess import features, rules
from zerodojo.games.chess.notation import START_FEN, fen_of, is_in_check
from zerodojo.games.game import NO_MOVE

GAME = zerodojo.make_game("chess")
KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"
PERFT = {
    START_FEN: (4, 197_281),
    KIWIPETE: (4, 4_085_603),
    "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1": (5, 674_624),
    "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1": (4, 422_333),
    "r2q1rk1/pP1p2pp/Q4n2/bbp1p3/Np6/1B3NBn/pPPP1PPP/R3K2R b KQ - 0 1": (4, 422_333),
    "rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8": (4, 2_103_487),
    "r4rk1/1pp1qppp/p1np1n2/2b1p1B1/2B1P1b1/P1NP1N2/1PP1QPPP/R4RK1 w - - 0 10": (3, 89_890),
}
ENDINGS = (
    "4k3/8/8/8/8/8/8/R3K3 w Q - 80 1",
    "7k/7p/7P/8/8/p7/P7/K7 b - - 0 1",
    "2b1k3/8/8/3n4/8/8/2B5/4K1N1 w - - 0 1",
    "4k3/pppppppp/8/8/8/8/PPPPPPPP/4K3 w - - 0 1",
    "6k1/8/6K1/8/8/8/8/Q7 w - - 90 1",
)


def children(states):
    moves, counts = GAME.legal_lists(states)
    owners, slots = np.nonzero(np.arange(moves.shape[1]) < counts[:, None])
    return owners, moves[owners, slots], GAME.step(states[owners], moves[owners, slots])


@pytest.mark.parametrize("fen", PERFT)
def test_the_published_perft_counts(fen):
    (depth, count), states = PERFT[fen], GAME.parse(fen)[None]
    for _ in range(depth - 1):
        states = children(states)[2][0]
    assert GAME.legal_lists(states).counts.sum() == count


def ending_of(board):
    tests = board.is_checkmate, board.is_stalemate, board.is_insufficient_material
    tests += board.is_fifty_moves, board.is_repetition
    return next((number for number, holds in enumerate(tests, 1) if holds()), 0)


def test_random_games_go_as_in_python_chess():
    """The players often take a move back, so that positions recur."""
    rng, endings = np.random.default_rng(0), set()
    for fen in [*PERFT, *ENDINGS] * 6:
        board, state, done = chess.Board(fen), GAME.parse(fen)[None], [False]
        while not done[0]:
            moves, (count,) = GAME.legal_lists(state)
            named = {GAME.move_name(move): move for move in moves[0, :count].tolist()}
            assert sorted(named) == sorted(move.uci() for move in board.legal_moves)
            earlier = "".join(move.uci() for move in board.move_stack[-2:-1])
            name = earlier[2:] + earlier[:2]
            if name not in named or rng.random() > 0.3:
                name = sorted(named)[rng.integers(count)]
            board.push_uci(name)
            state, rewards, done = GAME.step(state, np.array([named[name]]))
            assert (fen_of(state[0]), state[0, rules.ENDING]) == (board.fen(), ending_of(board))
            assert done[0] == bool(ending_of(board))
        lead = board.is_checkmate() * (-1 if board.turn else 1)
        assert rewards[0].tolist() == [lead, -lead]
        endings.add(ending_of(board))
    assert endings == {1, 2, 3, 4, 5}


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("startpos moves " + "g1f3 g8f6 f3g1 f6g8 " * 2, "threefold repetition"),
        # No pawn can take on e3, so the position after e2e4 counts.
        ("startpos moves e2e4 " + "g8f6 g1f3 f6g8 f3g1 " * 2, "threefold repetition"),
        ("4k3/8/8/8/3p4/8/4P3/4K3 w - - 0 1 moves e2e4 " + "e8e7 e1e2 e7e8 e2e1 " * 2, None),
        # The pawn is pinned.
        (
            "3k4/8/8/8/3p4/8/4P3/3RK3 w - - 0 1 moves e2e4 " + "d8d7 e1e2 d7d8 e2e1 " * 2,
            "threefold repetition",
        ),
        ("4k3/8/8/8/8/8/8/4K2R w K - 0 1 moves " + "h1h2 e8e7 h2h1 e7e8 " * 2, None),
        # The same squares, but the other side is to move.
        (
            "4k3/8/8/8/8/8/8/R3K3 w - - 0 1 moves "
            + "a1a2 e8e7 a2a3 e7e8 a3a1 e8e7 a1a2 e7e8 a2a1",
            None,
        ),
        ("6k1/8/6K1/8/8/8/8/R7 w - - 99 80 moves a1a8", "checkmate"),
        ("6k1/8/6K1/8/8/8/8/R7 w - - 99 80 moves a1a7", "the fifty-move rule"),
        ("6k1/8/6K1/8/8/8/8/B1b1B3 w - - 0 1", "insufficient material"),
        ("6k1/8/6K1/8/8/8/8/Bb6 w - - 0 1", None),
        ("6k1/8/6K1/8/8/8/8/N1n5 w - - 0 1", None),
        ("7k/5Q2/6K1/8/8/8/8/8 b - - 0 1", "stalemate"),
    ],
)
def test_how_a_game_ends(text, ending):
    (position,) = zerodojo.read_positions("chess", text)
    assert (position.facts["ending"], position.over) == (ending, bool(ending))
    assert position.winner == (0 if ending == "checkmate" else None)


@pytest.fixture(scope="module")
def states():
    """Unfinished ones, from random games."""
    rng, seen = np.random.default_rng(1), []
    going = np.stack([GAME.parse(fen) for fen in [*PERFT, *ENDINGS] * 4])
    while len(going):
        seen.append(going)
        going, _, done = GAME.step(going, GAME.opening_moves(going, rng))
        going = going[~done]
    return np.concatenate(seen)


def test_a_move_is_forced_exactly_if_it_mates_or_is_the_only_answer_to_a_check(states):
    special = [
        "8/5P1k/5K2/8/8/8/8/6R1 w - - 0 1",
        "6nb/5Ppk/7p/8/8/8/8/K7 w - - 0 1",
        "4rkr1/4p1p1/8/8/8/8/8/4K2R w K - 0 1",
        "3rkr2/2p2p2/8/3pP3/8/8/8/K3R3 w - d6 0 1",
    ]
    states = np.concatenate([[*map(GAME.parse, special)], states])
    (owners, moves, (_, rewards, _)), forced = children(states), GAME.forced(states)
    mates, is_forced = rewards.any(axis=1), moves == forced[owners]
    can_mate, counts = np.bincount(owners, mates) > 0, np.bincount(owners)
    is_only = (counts == 1) & [*map(is_in_check, states)]
    assert min(can_mate.sum(), is_only.sum()) > 20
    np.testing.assert_array_equal(forced != NO_MOVE, can_mate | is_only)
    np.testing.assert_array_equal(np.bincount(owners, is_forced & mates), can_mate)
    np.testing.assert_array_equal(np.bincount(owners, is_forced), forced != NO_MOVE)


def patterns_of(state):
    """Sorted, and each move's too."""
    lists = GAME.legal_lists(state[None])
    of_moves = GAME.move_patterns(state[None], lists)[0].tolist()
    return sorted(GAME.patterns(state[None])[0]), sorted(of_moves)


def test_the_patterns_are_the_same_for_the_other_colour_and_the_other_wing(states):
    for state in states[::60]:
        board = chess.Board(fen_of(state))
        assert patterns_of(GAME.parse(board.mirror().fen())) == patterns_of(state)
        if not board.castling_rights:
            mirrored = GAME.parse(board.transform(chess.flip_horizontal).fen())
            assert patterns_of(mirrored) == patterns_of(state)


def test_the_patterns_stay_in_their_tables_and_a_stored_state_keeps_them(states):
    crowded = "rnbqkbnr/8/8/PPPPPPPP/pppppppp/8/8/RNBQKBNR w KQkq - 99 1"
    queens = "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1"
    states = np.concatenate([[GAME.parse(crowded), GAME.parse(queens)], states])
    found, lists = GAME.patterns(states), GAME.legal_lists(states)
    assert lists.counts[1] == 218
    assert found.min() == -1 and found.max() < features.PATTERN_ROWS
    of_moves = GAME.move_patterns(states, lists)
    assert of_moves.min() >= 0 and of_moves.max() < features.MOVE_PATTERN_ROWS
    stored = GAME.to_stored(states)
    assert (stored[0].nbytes, states[0].nbytes) == (48, 232)
    np.testing.assert_array_equal(GAME.patterns(GAME.from_stored(stored)), found)


def test_the_planes_show_the_pieces_and_their_attacks(states):
    for state, planes in zip(states[::400], GAME.observe(states[::400]), strict=True):
        board, sets = chess.Board(fen_of(state)), planes.reshape(-1, 64)
        for side, colour in enumerate((board.turn, not board.turn)):
            for kind in chess.PIECE_TYPES:
                assert [*np.flatnonzero(sets[6 * side + kind - 1])] == [*board.pieces(kind, colour)]
            assert sets[12 + side].tolist() == [board.is_attacked_by(colour, x) for x in range(64)]


@pytest.mark.slow
def test_it_compiles_for_a_gpu():
    assert zerodojo.check_game("chess", games=2, gpu=True) == []
