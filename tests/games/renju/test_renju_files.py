import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zerodojo import InputError, make_game
from zerodojo.api.reading import Entry, read_entries

RENJU = make_game("renju")
PSQ = "Piskvorky 15x15, 11:11, 0\n8,8,0\n9,7,120\n7,9,5\nONE.zip\nTWO.zip\n-1\n1,Renju\n"


@pytest.fixture
def read(tmp_path):
    def run(text, game=RENJU, encoding="utf-8"):
        (tmp_path / "games").write_bytes(text.encode(encoding))
        return list(read_entries(game, tmp_path / "games"))

    return run


def stones(entry):
    assert entry.error is None
    return entry.game.stones(entry.state[None])[0].tolist(), entry.game.to_move(entry.state[None])[
        0
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "H8,I9,G7\r\n",
        "h8i9g7",
        "My game\n\n1. h8 i9 2. g7  # a comment",
        '"h8";"i9";"g7"',
        "0,0, 1,-1, -1,1",
        '{"black": ["h8", "g7"], "white": ["i9"], "source": {"x": 1}}',
        '[\n {\n  "black": "h8 g7",\n  "white": ["I9"],\n  "to_move": "White"\n }\n]\n',
        PSQ,
        PSQ.replace("\n", "\r\n\r\n"),
        "(;GM[4]SZ[15];B[hh];W[ig];B[gi])",
        "(\n;GM[1]C[a \\] and a [stray] one (;B]B[hh]W[ig]\nB[gi];W[];B[tt])",
        "(;GM[5];B[hh](;W[ig](;B[gi])(;B[aa]))(;W[bb]))",
        "(;AB[hh][gi]AW[ig][aa]AE[aa])",
    ],
)
def test_every_way_to_write_a_game_gives_the_same_position(read, text, encoding):
    (entry,), (plain,) = read(text, encoding=encoding), read("h8 i9 g7")
    assert stones(entry) == stones(plain)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("h8 i9 h8", "move 3: h8 is taken"),
        ("h8 p9", "move 2: p9 is off the 15x15 board"),
        ("h8 oops", "move 2: 'oops' is not a point"),
        ("f8 a1 g8 a3 h6 a5 h7 a7 h8 a9", "move 10: a9 comes after the end of the game, which Bl"),
        ("a1 b1 a2 b2 a3 b3 a4 b4 a5 b5", "move 10: b5 comes after the end"),
        (PSQ.replace("9,7,120", "8,8,1"), "move 2: h8 is taken"),
        (PSQ.replace("9,7,120", "9,x"), "move 2: '9,x' is not x,y,time"),
        (PSQ.replace("7,9,5", "7.0,9.0,5.0"), "move 3: '7.0,9.0,5.0' is not x,y,time"),
        (PSQ.replace("15x15", "15x20"), "square, and 9 to 20 wide"),
        ("(;B[hh];B[ii])", "move 2: Black moves twice"),
        ("(;GM[3];B[hh])", "another game"),
        ("(;SZ[99])", "9 to 20"),
        ("(;B[hh];W[i", "cut short"),
        ('{"black": ["h8"], "white": ["h8"]}', "h8 has two stones"),
        ('{"black": [8]}', "black must be a list"),
        ('{"black": [], "to_move": "red"}', "to_move must be black or white"),
        ('{"black": ["h8"', "not valid JSON"),
    ],
)
def test_a_fault_is_named(read, text, cause):
    (entry,) = read(text)
    assert cause in str(entry.error)


@pytest.mark.parametrize(
    "text",
    [
        "h8\nh8 h8\nh8 i9\n",
        '{"black": ["h8"]}\n{"black": [\n{"black": ["h8"], "white": ["i9"]}\n',
        "(;B[hh])\n(;B[hh]?;W[aa])\n(;B[hh];W[ig])",
    ],
)
def test_a_faulty_game_costs_no_other(read, text):
    found = [(entry.line, entry.error is None) for entry in read(text)]
    assert found == [(1, True), (2, False), (3, True)]


def test_a_record_brings_its_own_size_and_keeps_the_rule(read):
    standard = make_game("gomoku", rule="standard")
    first, second = read(PSQ + "Piskvorky 20x20, 7:7, 0\n20,1,0\n", standard)
    assert (first.game.size, second.game.size, second.game.rule) == (15, 20, "standard")
    assert second.game.move_name(np.argmax(stones(second)[0])) == "t20"


def test_published_records_are_read_to_their_last_position(data):
    counts = {}
    for path in (data / "renju" / "formats").iterdir():
        game = make_game("gomoku" if "freestyle" in path.name else "renju")
        entries = read_entries(game, path)
        counts[path.stem] = [np.count_nonzero(stones(entry)[0]) for entry in entries]
    assert counts == {
        "0_0_11_2": [46],
        "0_0_6_2": [42],
        "0_11_0_1": [43],
        "0_12_2_1": [35],
        "freestyle20_old": [16],
        "setup_stones_gm4": [4],
        "variations_gm1": [16, 11],
        "yixin_qiguan_2018_games1_4": [69, 21],
    }


@given(
    st.sampled_from([9, 15, 19, 20]),
    st.integers(0, 2**32),
    st.integers(0, 6),
    st.sampled_from([".psq", ".sgf"]),
)
def test_what_is_written_reads_back(size, seed, before, suffix):
    game, rng = make_game("renju", size), np.random.default_rng(seed)
    states, moves = [game.reset(1, 1, rng)], []
    for _ in range(8):
        moves.append(int(game.opening_moves(states[-1], rng)[0]))
        states.append(game.step(states[-1], np.array(moves[-1:]))[0])
    text = game.format_record(states[before][0], moves[before:], suffix)
    (entry,) = read_entries(RENJU, text)
    assert np.array_equal(entry.state, states[-1][0])


def test_a_diagram_is_written_as_set_up_stones():
    start = RENJU.parse('{"black": "a1 b2 c3", "to_move": "white"}')
    text = RENJU.format_record(start, [112], ".sgf")
    assert text.endswith("AB[ao][bn][cm]PL[W];W[hh])\n")
    with pytest.raises(InputError, match=r"use \.sgf"):
        RENJU.format_record(start, [112], ".psq")


PIECES = ["(;", ")", "B[hh]", "W[", "]", "SZ[", "AB[aa:", "{", "}", '"black":', "[", "h8", "-", "9"]


@given(st.lists(st.sampled_from([*PIECES, ",", "\n", "Piskvorky 9x9", "\\", " "]), max_size=12))
def test_any_text_gives_positions_or_messages(pieces):
    try:
        entries = list(read_entries(RENJU, "".join(pieces)))
    except InputError as error:
        entries = [Entry("", 0, RENJU, error=error)]
    for entry in entries:
        if entry.error:
            assert len(str(entry.error).splitlines()) == 1
        else:
            assert entry.game.legal(entry.state[None]).any()
