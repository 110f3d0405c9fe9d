import gzip
import io
import itertools
import json
import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from tests.games.reading.saved_shapes import workbook
from tests.toy_games import DoubleNim
from zerodojo import InputError, Notation, make_game
from zerodojo.api.reading import read_entries
from zerodojo.games.connect4.files import ConnectFourMapper
from zerodojo.games.reading.formats import read_records
from zerodojo.games.reading.rows import Row

SUDOKU = make_game("sudoku")
PUZZLE = "2.3.1.8..........9..5.7..3..97.423......5.2.8.......7.6..9....2........352.1...6."
OTHER, SMALL = PUZZLE[::-1], "...3..4114..3..."
ROWS = re.findall(".{9}", PUZZLE)
BOX_MAP = "".join(str(row // 3 * 3 + column // 3 + 1) for row in range(9) for column in range(9))
JIGSAW = BOX_MAP[:3] + "1" + BOX_MAP[4:20] + "2" + BOX_MAP[21:]
MASK = re.sub(r"\d", "1", PUZZLE).replace(".", "0")
CELL_COLUMNS = "".join(f"pos_{cell:02}," for cell in range(1, 43)) + "winner\n"


def read(tmp_path, data, game=SUDOKU):
    (tmp_path / "input.txt").write_bytes(data)
    return list(read_entries(game, tmp_path / "input.txt"))


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, encoding, newline):
    lines = [
        "Puzzles from the café",
        "id;puzzle;rating",
        "# a comment",
        "",
        f"  {PUZZLE}\t",
        f'17;"{PUZZLE.replace(".", "0")}";2,5',
        ";;",
        f"{PUZZLE.replace('.', '_')} # hard",
    ]
    entries = read(tmp_path, newline.join(lines).encode(encoding))
    assert [(entry.line, SUDOKU.format(entry.state)) for entry in entries] == [
        (line, PUZZLE) for line in (5, 6, 8)
    ]


def test_a_slip_in_the_first_line_is_not_taken_for_a_title(tmp_path):
    first, second = read(tmp_path, f"x{PUZZLE[1:]}\n{PUZZLE}".encode())
    assert "cell 1 is 'x'" in str(first.error)
    assert second.error is None


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no position"),
        (b"\x89PNG\x1a\0\0\0\rIHDR", "not a text file"),
        (b"1" * 10**6, "longer"),
    ],
    ids=["empty", "binary", "huge"],
)
def test_a_file_of_something_else_is_refused(tmp_path, data, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, data)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.binary(), st.sampled_from(["sudoku", "connect4"]))
def test_any_bytes_give_entries_or_an_input_error(tmp_path, data, name):
    try:
        entries = read(tmp_path, data, make_game(name))
    except InputError as error:
        assert "input.txt" in str(error)
    else:
        assert entries
        assert all((entry.state is None) != (entry.error is None) for entry in entries)


def test_an_ellipsis_wide_digits_and_hard_spaces_read_as_what_was_meant(tmp_path):
    typed = "\xa0" + PUZZLE.replace("...", "\u2026").replace("7", "\uff17")
    (entry,) = read(tmp_path, typed.encode())
    assert SUDOKU.format(entry.state) == PUZZLE


def outcomes(name, data):
    """Each entry's text, or else its fault."""
    game = make_game(name) if isinstance(name, str) else name
    return [str(entry.error or entry.text) for entry in read_entries(game, data)]


@pytest.mark.parametrize(
    "data",
    [
        "# Mine\n44".encode("utf-16-le"),
        "# Mine\n4 4\n".encode("utf-16-be"),
        "44".encode("utf-32"),
        b"# plain\r\n" * 20 + b"44\r\n\x1a",
        "Партии клуба\n44".encode("cp1251"),
        "Rätsel für zwei\n4\xa04".encode("cp1252"),
        b"BMW cup\n44",
        b"# plain\n" * 10_000 + "\uff14\uff14".encode(),
    ],
    ids=range(8),
)
def test_short_old_and_foreign_files_are_text(data):
    assert outcomes("connect4", data) == ["44"]


def picture(kind):
    Image.new("RGB", (9, 9)).save(data := io.BytesIO(), kind)
    return data.getvalue()


@pytest.mark.parametrize("name", ["sudoku", "connect4", "rummikub", "renju"])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (picture("png"), "PNG; type the position"),
        (picture("jpeg"), "JPG; type the position"),
        (picture("pdf"), "PDF.* save the positions as plain text or CSV"),
        (gzip.compress(b"4453"), "GZ; unpack it"),
        (b"{\\rtf1\\ansi 4453}", "RTF.* save"),
        (f"<!DOCTYPE html>\n<pre>\n{PUZZLE}\n</pre>", "HTML.* save"),
        (workbook(A=[[4453]])[:-30], "spreadsheet that cannot be opened.* CSV"),
    ],
    ids=["png", "jpeg", "pdf", "gzip", "rtf", "html", "damaged"],
)
def test_a_format_that_is_not_read_is_named_and_gives_no_answers(name, data, message):
    with pytest.raises(InputError, match=f"^the text is .*{message}"):
        next(read_entries(make_game(name), data))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("connect4", "4453 -1\n4453 2\n1 2\n4 -4 -2 -2 -1 -2 -2 -4", ["4453", "4453", "1", "4"]),
        ("connect4", "1,4\n2,453", ["4", "453"]),
        ("connect4", "1,71717", ["which part"]),
        ("connect4", "7 l 7 1 7", ["is not a list of columns"]),
        ("connect4", "3 3 4 0", ["add 1 to each"]),
        ("connect4", "abc4453\n44", ["'abc4453' is not", "44"]),
        ("connect4", "id,moves\n1,7,1\n2,#N/A\n3,44", ["3 fields", "'#N/A' is not", "44"]),
        ("connect4", 'moves,note\n44,"open\n55,b', ["quote that starts here"]),
        ("connect4", ".......\n" * 5 + "r.....y", ["say who is to move"]),
        ("connect4", ".......\n" * 5 + "x.....x", ["x has moved out of turn"]),
        ("connect4", ".......\n" * 4 + "x.....o\nx.....o\no to move", ["7171"]),
        ("connect4", "Turn: o\n" + ".......\n" * 5 + "x.....o", ["71"]),
        ("connect4", '{"move_history": "1-2-1-2-1"}\n1-2-1-2-1-2', ["12121", "121212"]),
        ("rummikub", '{"rack": ["k4"], "opponent_rack_sizes": [3]}', ['"opponents": [3]']),
        ("connect4", ".......\n" * 4 + "x......\no......", ["no game leads"]),
        ("connect4", "........\n" * 6 + "x......o", ["7x8, but it must be 6x7"]),
        ("connect4", "id,move1,move2,move3,winner\n1,4,4,5,1\n2,7,1,,2", ["445", "71"]),
        ("connect4", "move_1,move_2,move_3\n4,,5", ["is not a list of columns"]),
        ("connect4", '{"move3": 1, "move2": 5, "move1": 4}', ["451"]),
        ("connect4", '{"move4": 1, "move2": 5, "move1": 4}', ["is not a list of columns"]),
        ("connect4", CELL_COLUMNS + "0," * 35 + "0,0,0,1,2,0,0,0", ["45"]),
        ("connect4", '{"moves": "332", "width": 8, "height": 7}', ["7x8, but it must be 6x7"]),
        ("connect4", '{"moves": "332", "rows": 6, "columns": 7, "inarow": 5}', ["in a row, not 4"]),
        ("connect4", '{"moves": "332", "rows": 6, "cols": 7, "zero_based": false}', ["332"]),
        ("connect4", "# From 0-based to 1-based\n332", ["332"]),
        ("connect4", "4453 3 2 1 5 6", ["write '445332156'"]),
        ("connect4", "4453 1 2 3\n445 -1 20 3", ["4453", "445"]),
        ("connect4", "444444 1 1 2 x 2 1 1", ["444444"]),
        ("connect4", "1 4 4\n2 4 4\n1 5 5\n4 4 4", ["144", "244", "155", "444"]),
        ("connect4", "position,move1,move2\n44,3,4", ["44"]),
        ("openspiel:tic_tac_toe", "action1,action2\n4,0", ["4 0"]),
        ("sudoku", f'{{"grid": "{PUZZLE}", "cages": [[3, 0, 1]]}}', ["'cages' belongs to"]),
        ("sudoku", f"puzzle,variant\n{PUZZLE},Diagonal\n{PUZZLE},classic", ["a variant", PUZZLE]),
        ("sudoku", f'{{"grid": "{PUZZLE}", "cages": [], "symmetry": "diagonal"}}', [PUZZLE]),
        ("sudoku", f"{PUZZLE} {JIGSAW}\n{OTHER}", ["a jigsaw", OTHER]),
        ("sudoku", f"{PUZZLE} {JIGSAW.replace('9', '0')}", ["a jigsaw"]),
        ("sudoku", f"{PUZZLE} {BOX_MAP}", [PUZZLE]),
        ("sudoku", f"Input: board = {json.dumps([[*row] for row in ROWS])}", [PUZZLE]),
        ("sudoku", "".join(f"> {row}\n" for row in ROWS), [PUZZLE]),
        ("sudoku", f"puzzle,regions\n{PUZZLE},{JIGSAW}\n{OTHER},{BOX_MAP}", ["a variant", OTHER]),
        ("sudoku", json.dumps({"grid": PUZZLE, "regionMap": [*map(int, JIGSAW)]}), ["a variant"]),
        ("sudoku", json.dumps({"puzzle": PUZZLE, "grid": OTHER}), [PUZZLE, OTHER]),
        ("sudoku", json.dumps({"puzzle": PUZZLE, "related": [{"grid": OTHER}]}), [PUZZLE, OTHER]),
        ("sudoku", json.dumps({"puzzle": PUZZLE, "next": {"grid": SMALL}}), [PUZZLE, SMALL]),
        ("sudoku", json.dumps({"puzzle": PUZZLE, "turned": OTHER, "clues": MASK}), [PUZZLE]),
        ("sudoku", json.dumps({"puzzle": PUZZLE, "board": "24" + PUZZLE[2:]}), [PUZZLE]),
        ("sudoku", json.dumps({"puzzle": PUZZLE, "input": ".4" + "." * 79}), [PUZZLE]),
        ("sudoku", json.dumps({"columns": ROWS}), ["no key puzzle"]),
        ("sudoku", "123.56...\n" * 10, ["9 cells wide, but has 10 rows"]),
        ("sudoku", "\n".join(["1.3..6.8.A.C\n" * 3] * 4), ["12x12"]),
        ("sudoku", "ABCDEFGHIJKLMNOP.....1234\n" * 25, ["25x25"]),
        ("sudoku", "12 13 23 123 12 13 23 12 456\n" * 9, ["depends on its pencil marks"]),
        ("sudoku", PUZZLE.replace("9", "0"), [PUZZLE]),
        ("sudoku", f"r1c1=5 r2c2=3\n{PUZZLE}", ["is not a puzzle", PUZZLE]),
        ("sudoku", f'["{PUZZLE}",\n"x"]', [PUZZLE, "item 2"]),
        ("sudoku", f'{{"solution": "{"1" * 81}"}}', ["no key puzzle among 'solution'"]),
        ("figure_sudoku", "id,puzzle\n1,none yet\n", ["a puzzle is 16 cells"]),
        ("rummikub", '{"rack": ["k4"], "rack": ["k5"]}', ["'rack' is given twice"]),
        ("rummikub", '{"rack": ["k4"], "jokers": 1}', ["'jokers' adds j"]),
        ("rummikub", '{"rack": ["k4"], "hasJoker": true}', ["'hasJoker' adds j"]),
        ("rummikub", '{"rack": ["j"], "jokers": ["j", "j"]}', ["'jokers' adds j"]),
        ("rummikub", '{"rack": ["k4"], "drawn_tile": "red 7"}', ["'drawn_tile' adds r7"]),
        ("rummikub", '{"rack": ["k4"], "drew": {"color": "red", "n": 7}}', ["'drew' adds r7"]),
        ("rummikub", '{"rack": ["k4", "j"], "jokers": 1, "last_drawn": "k4"}', ['["k4", "j"]']),
        ("rummikub", '{"rack": ["k4"], "joker_penalty": 2, "drawn": "twice"}', ['["k4"]']),
        ("rummikub", '{"rack": [7]}', ["write one as r7"]),
        ("rummikub", '{"me": {"rack": ["k4"]}, "game": {"table": []}}', ["in one object"]),
        ("rummikub", '"rack": ["k1"]}\n{"rack": ["k4"]}', ["a position is JSON", "k4"]),
        ("rummikub", '{"rack": ["k1"\n{"rack": ["k4"]}', ["not valid JSON", "k4"]),
    ],
)
def test_what_is_unclear_is_reported_and_costs_no_other_position(name, text, expected):
    found = outcomes(name, text)
    assert len(found) == len(expected), found
    for one, words in zip(found, expected, strict=True):
        assert one == words if words.isdigit() else words in one


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"moves": "44"},\n{"moves": "55"}', "cut short"),
        ("1,4,4,5\n2,7,1,7\n3,2,3,4", "may be ids, turns or moves"),
        ("Turn;Red;Yellow\n1;4;4\n2;5;3", "a column for each side"),
        ('<!DOCTYPE a [<!ENTITY b "44">]><a><moves>&b;</moves></a>', "declares entities"),
        ("<a><moves>44</moves>", "XML that is damaged"),
        ("7\n1\n7", "may be ids, turns or moves"),
        ("moves:\n  - 4\n  - 4", "is YAML"),
        ("# columns 0-6\n332", "counts from 0"),
        ('{"moves": [3, 3, 2], "zero_indexed": true}', "counts from 0"),
        ("id,moves_0_based\n1,332", "counts from 0"),
    ],
)
def test_a_document_that_is_not_whole_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        outcomes("connect4", text)


def test_a_document_may_be_one_long_line():
    assert outcomes("sudoku", json.dumps([PUZZLE] * 1_300)) == [PUZZLE] * 1_300


@pytest.mark.parametrize(
    ("start", "line"),
    [("", "4453 -1"), ("id,moves", "1,44"), ("", '{"moves": "44"}'), ("[", '{"moves": "44"},')],
)
def test_lines_tables_and_json_are_streamed(start, line):
    game, texts = make_game("connect4"), itertools.chain([start], itertools.repeat(line))
    _, records = read_records(itertools.starmap(Row, enumerate(texts, 1)), ConnectFourMapper(game))
    assert [text[:2] for _, text in itertools.islice(records, 3)] == ["44"] * 3


class Words(Notation, DoubleNim):
    def reset(self, level, count, rng):
        return np.tile([9, 0], (count, 1))

    def move_name(self, move):
        return ("single", "double", "triple")[move]


class Heaps(Words):
    def parse(self, text):
        if not text.startswith("["):
            raise InputError("a position is a list")
        return np.array(json.loads(text))


def test_an_own_game_has_titles_tables_and_json_but_its_own_notation_comes_first():
    assert outcomes(Words(), "Some games of mine\nsingle double") == ["single double"]
    assert outcomes(Words(), "singel double\nsingle") == [
        "'singel' is not a legal move here",
        "single",
    ]
    assert outcomes(Words(), "id,moves\n1,single double") == ["single double"]
    assert outcomes(Words(), '{"moves": "not known"}\n["single"]') == [
        "'not' is not a legal move here",
        "single",
    ]
    assert outcomes(Heaps(), "[5, 0]\n[4, 1]") == ["[5, 0]", "[4, 1]"]


def test_a_game_may_read_a_binary_format_by_its_files_name(tmp_path):
    class Packed(Words):
        def text_of_binary(self, data, name):
            return " ".join(map(self.move_name, data)) if name.endswith(".nim") else None

    (tmp_path / "a.nim").write_bytes(b"\0\1")
    assert outcomes(Packed(), tmp_path / "a.nim") == ["single double"]
    (tmp_path / "a.nim").write_bytes(b"\0" * 70_000)
    with pytest.raises(InputError, match=r"a\.nim is over 65,536 bytes"):
        outcomes(Packed(), tmp_path / "a.nim")


def test_a_title_in_angle_brackets_is_no_xml(tmp_path):
    for text in (f"<hard>\n{PUZZLE}\n", f"<puzzle>\n{PUZZLE}\n</puzzle>\n"):
        (entry,) = read(tmp_path, text.encode())
        assert (entry.error, entry.game.format(entry.state)) == (None, PUZZLE)
