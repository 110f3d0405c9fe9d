"""Files that could be cut short, garbled or misread without a word, and files past a limit."""

import io
import json
import random
import re
import zipfile
from string import ascii_lowercase, ascii_uppercase

import numpy as np
import pytest

import zerodojo
from tests.games.reading.test_reading import PUZZLE, SMALL, Words
from tests.support import ROOT
from zerodojo import InputError, make_game
from zerodojo.api.reading import read_entries

GAMES = ["connect4", "figure_sudoku", "renju", "rummikub", "sudoku"]
OTHELLO = ROOT / "examples" / "othello.py"
TAGS = '[Event "1"]\n[Result "1-0"]\n[PlyCount "40"]\n'


def read(game, source, **options):
    """The positions as text, and the messages."""
    found, errors = [], []
    try:
        found += map(str, zerodojo.read_positions(game, source, on_error=errors.append, **options))
    except InputError as error:
        errors.append(error)
    return found, [*map(str, errors)]


def refusal(game, source):
    found, (message,) = read(game, source)
    assert not found
    assert len(message) < 300
    return message


@pytest.mark.parametrize("seed", range(2))
def test_a_stray_separator_never_cuts_a_connect_four_game_short(seed):
    rng = random.Random(seed)
    for _ in range(200):
        moves = "".join(rng.sample("1234567" * 2, rng.randint(3, 6)))
        line = "".join(move + rng.choice(["", "", rng.choice(" ,\t")]) for move in moves).strip()
        for text in (line, f"4453\n{line}\n71", json.dumps({"moves": line}), f"{line} a remark"):
            found, errors = read("connect4", text)
            assert set(found) <= {moves, "4453", "71"}, text
            assert (moves in found) != bool(errors), text


@pytest.mark.parametrize("line", ["44 5 3", "445321 677", "44 5 3 2 1 6 7 7", "4453 2", "44 53."])
def test_what_may_be_more_columns_is_no_score(line):
    assert "which part" in refusal("connect4", line)
    assert read("connect4", f"{line}\n{line}")[0] == []


def test_the_other_lines_show_that_a_number_is_a_score():
    assert read("connect4", "4453 2\n11223 -1\n1 2") == (["4453", "11223", "1"], [])


@pytest.mark.parametrize(
    ("game", "text"),
    [
        *((game, f"{TAGS}1-0\n\n{TAGS}1-0\n") for game in ("gomoku", "connect4", OTHELLO)),
        ("gomoku", f"{TAGS}{{no moves kept}} *"),
        ("gomoku", "(;GM[4]PB[Ann]RE[B+R])"),
        ("gomoku", '<database><game bresult="1"><move/></game></database>'),
        *((game, '{"moves": [], "winner": "black"}') for game in ("gomoku", "connect4", OTHELLO)),
    ],
)
def test_a_result_without_its_moves_is_no_empty_board(game, text):
    assert "no moves" in refusal(game, text)


def test_a_study_that_has_only_facts_opens_again():
    tree = zerodojo.GameTree(zerodojo.new_game("renju"))
    tree.set_fact("result", "B+")
    assert next(zerodojo.read_trees("renju", tree.record())).facts["result"] == "B+"


CHARSETS = [
    ("gb2312", "天元"),
    ("Big5", "許功蓋"),
    ("Shift_JIS", "表示"),
    ("EUC-KR", "오목"),
    ("KOI8-R", "Ход"),
    ("ISO-8859-2", "Łódź"),
    ("windows-1257", "Jānis"),
]


@pytest.mark.parametrize(("charset", "name"), CHARSETS)
def test_a_declared_character_set_is_used_unless_the_file_was_saved_anew(charset, name):
    sgf = f"(;GM[4]PB[{name}]CA[{charset}];B[hh])"
    rif = (
        f'<?xml version="1.0" encoding="{charset}"?><database><player id="1" name="{name}"/>'
        '<game black="1"><move>h8</move></game></database>'
    )
    for text in (sgf, rif, f'[Charset "{charset}"]\n[Black "{name}"]\n1. h8'):
        for encoding in (charset, "utf-8", "utf-16"):
            (tree,) = zerodojo.read_trees("renju", text.encode(encoding))
            assert tree.facts["black"] == name


def test_each_game_of_a_collection_has_its_own_character_set():
    data = b"\n".join(f"(;CA[{one}]PB[{name}];B[hh])".encode(one) for one, name in CHARSETS)
    names = [tree.facts["black"] for tree in zerodojo.read_trees("renju", data)]
    assert names == [name for _, name in CHARSETS]


def test_bytes_that_are_not_of_the_files_encoding_are_refused():
    _, (message,) = read("connect4", "# é\n".encode() * 20_000 + b"44 \xe9")
    assert "save it as UTF-8" in message


def sheet_with_a_far_cell():
    cell = b'<row r="100000"><c r="ZZ100000"><v>1</v></c></row></sheetData>'
    saved = zipfile.ZipFile(ROOT / "tests/games/reading/saved/sudoku-grid.xlsx")
    with saved, zipfile.ZipFile(data := io.BytesIO(), "w") as copy:
        for name in saved.namelist():
            copy.writestr(name, saved.read(name).replace(b"</sheetData>", cell))
    return data.getvalue()


def open_document(rows=1, columns=1, text="4453", gap=1):
    """With the empty cells that LibreOffice writes after the last."""
    empty = '<table:table-cell table:number-columns-repeated="16000"/></table:table-row>'
    row = '<table:table-row table:number-rows-repeated="{}">'
    content = (
        f'<office:document-content><table:table table:name="A">{row.format(gap)}{empty}'
        f'{row.format(rows)}<table:table-cell table:number-columns-repeated="{columns}"'
        f' office:value-type="string"><text:p>{text}</text:p></table:table-cell>{empty}'
        f"{row.format(10**6)}{empty}</table:table></office:document-content>"
    )
    with zipfile.ZipFile(data := io.BytesIO(), "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        file.writestr("content.xml", content)
    return data.getvalue()


def test_the_empty_cells_of_an_open_document_count_for_nothing():
    positions, messages = read("connect4", open_document(rows=3))
    assert (len(positions), messages) == (3, [])


PAST_A_LIMIT = {
    "lists": ("[" * 100_000, "nests more than 30"),
    "objects": ('{"a":' * 100_000, "nests more than 30"),
    "elements": ("<a>" * 100_000 + "</a>", "nests more than 30"),
    "variations": ("(;B[aa]" * 100_000, "SGF"),
    "a line": ("4" * 200_000, "longer than 100,000"),
    "a number": ('{"moves": ' + "4" * 200_000 + "}", "at most 100,000|no key"),
    "a field": ('id,moves,rack,puzzle\n1,"' + ("a" * 999 + "\n") * 200, "not closed|cannot be"),
    "a record": ('[Event "?"]\n' + ("a" * 999 + "\n") * 200, "over 100,000|is PGN"),
    "a sheet": (sheet_with_a_far_cell(), "too large a spreadsheet"),
    "repeated cells": (open_document(9_000, 9_000), "too large a spreadsheet"),
    "repeated gaps": (open_document(1, 300, gap=10**5), "too large a spreadsheet"),
    "repeated text": (open_document(900, 900, "4" * 10**5), "too large a spreadsheet"),
    "repeated spaces": (open_document(text='<text:s text:c="2000000000"/>'), "too large a spread"),
}


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_a_file_past_a_limit_gets_a_short_refusal(game, case):
    source, cause = PAST_A_LIMIT[case]
    assert re.search(cause, refusal(game, source))


@pytest.mark.parametrize("game", [*GAMES, OTHELLO])
@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1\n" * 500,
            "FEN|JSON|no position",
        ),
        ("".join(f'{{"city": "Oslo", "year": {year}}}\n' for year in range(500)), "like JSON"),
        ("- id: 1\n  moves: 44\n", "YAML"),
    ],
    ids=["fen", "json", "yaml"],
)
def test_a_file_of_something_else_gets_one_message(game, text, words):
    assert re.search(words, refusal(game, text))


def test_a_long_run_of_faults_is_one_message_and_costs_no_other_position():
    found, errors = read("connect4", "44\n" + "48\n" * 50 + "55\n8\n71")
    assert found == ["44", "55", "71"]
    assert [error[:8] for error in errors] == ["line 2: ", "line 53:"]
    assert "the next 49 are faulty too" in errors[0]


@pytest.mark.parametrize("game", ["connect4", "renju", OTHELLO])
def test_a_near_miss_is_not_the_key(game):
    assert "moves" in refusal(game, '{"movies": "44"}')


@pytest.mark.parametrize("seed", range(3))
def test_every_short_gomocup_opening_near_the_centre_is_read(seed):
    rng, near = random.Random(seed), [(x, y) for x in range(-2, 3) for y in range(-2, 3)]
    openings = [rng.sample(near, rng.randint(2, 8)) for _ in range(60)]
    lines = [", ".join(f"{x},{y}" for x, y in moves) for moves in openings]
    games = [" ".join(f"{chr(104 + x)}{8 - y}" for x, y in moves) for moves in openings]
    assert read("gomoku", "\n".join(lines)) == (games, [])


@pytest.mark.parametrize("second", ["h9 i10 j9", "b2 c3 d2"])
def test_lines_that_may_be_one_game_are_refused_wherever_their_stones_lie(second):
    assert "one game or several" in refusal("gomoku", f"h8 i9 g7\n{second}")
    assert read("gomoku", f"h8 i9 g7\n\n{second}") == (["h8 i9 g7", second], [])


def test_a_side_may_be_a_number_where_the_stones_bear_it_out():
    puzzles = [{"side": 1, "stones": "H8I9"}, {"side": 2, "stones": "H8H9I7"}]
    text = json.dumps({"defaultSettings": {"level": 3}, "puzzles": puzzles})
    assert read("renju", text) == (["h8 i9", "h8 h9 i7"], [])
    assert "must be black or white" in refusal("renju", '{"side": 1, "stones": "H8H9I7"}')


def states(game, source):
    return [entry.error or entry.state.tolist() for entry in read_entries(game, source)]


@pytest.mark.parametrize("name", [OTHELLO, "openspiel:othello", "openspiel:hex(board_size=11)"])
def test_moves_need_no_spaces_where_their_names_show_their_ends(name):
    if "openspiel" in str(name):
        pytest.importorskip("pyspiel")
    game = make_game(name)
    moves = "a1 a10 a11 b1" if "hex" in str(name) else "f5 d6 c3 d3 c4"
    pairs = re.findall(r"\w+(?: \w+)?", moves)
    numbered = " ".join(f"{at}. {pair.replace(' ', '')} {{ok}}" for at, pair in enumerate(pairs, 1))
    glued = moves.replace(" ", "")
    for text in (
        glued,
        glued.upper(),
        moves.replace(" ", ","),
        f"game_id,winner,game_moves\n1,1,{glued}",
        f'[Event "?"]\n\n{numbered} (3. z9) 33-31',
    ):
        assert states(game, text) == [game.parse(moves).tolist()], text
    assert "z9" in refusal(game, f"{glued}z9")


def test_words_need_no_spaces_but_a_number_among_others_is_not_split():
    assert states(Words(), "singledouble") == states(Words(), "single double")
    pytest.importorskip("pyspiel")
    assert "not a legal move" in refusal("openspiel:tic_tac_toe", "4 10")


class Piles(Words):
    def parse(self, text):
        if not (found := re.fullmatch(r"heap (\d) player (\d)", text)):
            raise InputError("not a heap")
        return np.array([*map(int, found.groups())])


def test_a_slip_in_an_own_notation_is_no_title():
    first, second = states(Piles(), "My games\nheap 5 playr 0\nheap 4 player 1")
    assert (str(first), second) == ("not a heap", [4, 1])


PIECES = [*'[]{}(),;:"|\n\r\t 019.-x#<>', "h8", "44", "Cr", "r7", "\n\n", PUZZLE[:9] + "\n", SMALL]
KEYS = ["moves", "board", "puzzle", "rack", "table", "black", "size", "side", "then", "move", "1"]


def random_value(rng, depth=0):
    kind = rng.randrange(5 if depth < 3 else 3)
    if kind < 2:
        return "".join(rng.choices(PIECES, k=rng.randrange(4 if kind else 30)))
    if kind == 2:
        return rng.choice([None, True, 0, 1, 4, 15, -1, 2.5, 1e999, 10**30])
    items = [random_value(rng, depth + 1) for _ in range(rng.choice([0, 1, 2, 4]))]
    return items if kind == 3 else dict(zip(rng.sample(KEYS, len(items)), items, strict=True))


@pytest.mark.parametrize("name", [*GAMES, OTHELLO])
@pytest.mark.parametrize("seed", range(1))
def test_any_text_or_value_gives_positions_or_short_messages(name, seed):
    game, rng = make_game(name), random.Random(seed)
    for _ in range(300):
        value = random_value(rng)
        found, errors = read(game, value if isinstance(value, str) else json.dumps(value))
        assert found or errors
        assert all(len(error) < 400 and "\n" not in error for error in errors), value


def puzzle_of(size, seed=0):
    return str(zerodojo.new_game("sudoku", size=size, level=1, seed=seed))


@pytest.mark.parametrize("size", [4, 6, 9, 16])
@pytest.mark.parametrize("alphabet", [ascii_uppercase, ascii_lowercase])
@pytest.mark.parametrize("blank", ".0-")
def test_a_sudoku_may_be_in_letters(size, alphabet, blank):
    puzzle = puzzle_of(size)
    cells = puzzle.translate(str.maketrans("123456789ABCDEFG.", alphabet[:16] + blank))
    rows = re.findall("." * size, cells)
    for text in (cells, "\n".join(rows), "\n".join(map(",".join, rows)), json.dumps({"x": rows})):
        assert read("sudoku", text) == ([puzzle], []), text


@pytest.mark.parametrize("alphabet", ["ADEHIMORTZ", "αβγδεζηθιω"])
def test_other_letters_stand_for_the_digits_in_their_order(alphabet):
    cells = PUZZLE.translate(str.maketrans("123456789", alphabet[:9]))
    assert read("sudoku", cells) == ([PUZZLE], [])
    assert "cell" in refusal("sudoku", cells.replace(".", alphabet[9], 1))


@pytest.mark.parametrize("notes", ["0", "1,2,", "12|0"])
def test_opensudokus_export_of_a_started_game_gives_its_givens(notes):
    cells = (f"{cell}|{notes}|0|" if cell != "." else f"7|{notes}|1|" for cell in PUZZLE)
    game = f'<game data="version: 3&#10;{"".join(cells)}" command_stack="{"0|" * 50}"/>'
    text = f'<opensudoku><folder name="Mine">{game}<game data="{SMALL}"/></folder></opensudoku>'
    assert read("sudoku", text) == ([PUZZLE, SMALL], [])


def test_no_games_rules_import_its_file_reader():
    for path in (ROOT / "games").glob("*/files.py"):
        for other in {*path.parent.glob("*.py")} - {path}:
            assert not re.search(
                r"import.*\bfiles\b|\.(files|formats)\b.* import", other.read_text()
            )
