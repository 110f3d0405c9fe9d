"""Games in the shapes that people save: the right position or a refusal, and nothing else."""

import csv
import io
import json
import random
import textwrap
from itertools import chain, islice, repeat, starmap, zip_longest

import pytest

import zerodojo
from zerodojo import InputError
from zerodojo.api.game_trees import read_trees
from zerodojo.games.reading.formats import read_records
from zerodojo.games.reading.rows import Row
from zerodojo.games.renju.files import StonesMapper

GAME = "h8 h9 i8 i9 j8 j9 k8 g8"
OTHER = "h8 i9 h7 i8 h6 i7 h5 h9"
TAGS = '[Event "?"]\n[Site "PlayOK"]\n[Black "one"]\n[White "two"]\n[Result "1-0"]\n\n'
RIF = """<?xml version="1.0" encoding="UTF-8"?>
<database version="1.0">
<rules><rule id="1" name="Soos&#245;rv-8"><info>Text</info></rule></rules>
<players>
<player id="1" name="Anu" surname="Tamm"/><player id="2" name="一郎" surname="山田"/>
</players>
<tournaments><tournament id="7" name="Spring &amp; Autumn" start="2020-04-01"/></tournaments>
<games>
<game id="1" tournament="7" round="3" rule="1" black="1" white="2" bresult="0.5" alt="g7,g9">
<move>h8 h9 i8 i9 j8 j9 k8 g8</move>
</game>
<game id="2" black="2" white="1" bresult="0"><move>h8 i9 h7 i8
h6 i7 h5 h9</move></game>
</games>
</database>
"""


def read(source, game="renju"):
    """Each position as it looks, and the messages."""
    found, errors = [], []
    try:
        for position in zerodojo.read_positions(game, source, on_error=errors.append):
            found.append((position.facts["board"], position.to_move))
    except InputError as error:
        errors.append(error)
    return found, [str(error) for error in errors]


def expected(*games, size=15):
    def one(moves):
        rows = [["."] * size for _ in range(size)]
        for number, (column, row) in enumerate(points(moves, size)):
            if column is not None:
                rows[row][column] = "XO"[number % 2]
        return ["".join(row) for row in rows], len(moves) % 2

    return [one(game.split()) for game in games], []


def points(moves, size=15):
    """Columns, and rows from the top."""
    return [(None, 0) if m == "pass" else (ord(m[0]) - 97, size - int(m[1:])) for m in moves]


def board(moves, marks=".XO"):
    rows = expected(" ".join(moves))[0][0][0]
    return [[marks[".XO".index(cell)] for cell in row] for row in rows]


def numbered(moves, step=1, mark=". "):
    starts = range(0, len(moves), step)
    return [f"{at // step + 1}{mark}{' '.join(moves[at : at + step])}" for at in starts]


def table(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def labelled(moves, upwards=False):
    rows = [f"{15 - at:>2} {' '.join(row)} {15 - at}" for at, row in enumerate(board(moves))]
    return "\n".join(["   A B C D E F G H I J K L M N O", *(rows[::-1] if upwards else rows)])


def sgf(moves):
    values = ("".join(chr(97 + one) for one in point) for point in points(moves))
    return "(;GM[4]" + "".join(f";{'BW'[at % 2]}[{one}]" for at, one in enumerate(values)) + ")"


def sides(moves):
    return [("Black", "White")[at % 2] for at in range(len(moves))]


READ = {
    "glued": lambda m: "".join(m).upper(),
    "dashes": "-".join,
    "arrows": " -> ".join,
    "annotated": lambda m: " ".join(f"{one}{'!?'[at % 2]}" for at, one in enumerate(m)) + " *",
    "result": lambda m: " ".join(m) + " 1/2-1/2",
    "label": lambda m: "Moves: " + ", ".join(m),
    "numbered": lambda m: textwrap.fill(" ".join(numbered(m)), 23),
    "pairs": lambda m: textwrap.fill(" ".join(numbered(m, 2)), 17) + "\n0-1",
    "a pair a line": lambda m: "\n".join(numbered(m, 2, ") ")),
    "a move a line": lambda m: "\n\n".join(numbered(m, 1, ".")),
    "column": "\n".join,
    "column of pairs": lambda m: "\n".join(" ".join(m[at : at + 2]) for at in range(0, len(m), 2)),
    "colours": lambda m: "\n".join(f"{s}: {one}" for s, one in zip(sides(m), m, strict=True)),
    "sides": lambda m: f"White: {' '.join(m[1::2])}\nBlack: {', '.join(m[::2])}",
    "headings": lambda m: (
        "Black: Ann\nWhite: Bo\nDate: 2020-01-01\n\n" + " ".join(m) + "\nResult: 1-0"
    ),
    "pgn": lambda m: TAGS + textwrap.fill(" ".join(numbered(m, 2)) + " {good} 1-0", 20),
    "rif": lambda m: f"<database><games><game><move>{' '.join(m)}</move></game></games></database>",
    "sgf": lambda m: "Saved today\n" + sgf(m).replace(";", "\n;"),
    "sav": lambda m: f"15\n15\n{len(m)}\n" + "".join(f"{y} {x}\n" for x, y in points(m)),
    "pos": lambda m: bytes([len(m), *(15 * x + y for x, y in points(m))]),
    "csv": lambda m: table([["id", "black", "white", "moves"], [7, "Ann", "Bo", ",".join(m)]]),
    "csv unnamed": lambda m: table([["Nr", "Partie"], [7, " ".join(m)]], ";"),
    "csv sides": lambda m: table([["black", "white"], [" ".join(m[::2]), " ".join(m[1::2])]]),
    "csv by move": lambda m: table([["n", "color", "move"], *zip(range(99), sides(m), m)]),  # noqa: B905
    "csv by pair": lambda m: table([["White", "Black"], *zip_longest(m[1::2], m[::2])]),
    "csv of a log": lambda m: table(
        [["game", "ply", "player", "at", "ms"], *([3, n, "Ann", at, 7] for n, at in enumerate(m))]
    ),
    "csv of floats": lambda m: table(board(m, (0.0, 1.0, 2.0))),
    "markdown": lambda m: f"| game | moves |\n|---|---|\n| 1 | {' '.join(m)} |",
    "json list": lambda m: json.dumps(m, indent=1),
    "json moves": lambda m: json.dumps({"black": "Ann", "white": "Bo", "moves": m, "turn": 12}),
    "json objects": lambda m: json.dumps(
        {
            "games": [
                {"history": [{"color": s, "at": one} for s, one in zip(sides(m), m, strict=True)]}
            ]
        },
        indent=2,
    ),
    "json synonyms": lambda m: json.dumps({"blackStones": m[::2], "white_stones": m[1::2]}),
    "json matrix": lambda m: json.dumps({"board": board(m, (0, 1, 2))}, indent=1),
    "json sgf": lambda m: json.dumps([{"id": 1, "sgf": sgf(m)}]),
    "matrix": lambda m: json.dumps(board(m, (0, 1, -1))),
    "matrix by rows": lambda m: "[\n" + ",\n".join(map(str, board(m, (0, 1, 2)))) + "\n]",
    "numpy": lambda m: "[" + "\n ".join(f"[{' '.join(row)}]" for row in board(m, "012")) + "]",
    "diagram": lambda m: "\n".join(map("".join, board(m))),
    "diagram of dashes": lambda m: "\n".join(map(" ".join, board(m, "-xo"))),
    "diagram of stones": lambda m: "\n".join(map("─".join, board(m, "┼●○"))),
    "diagram with a legend": lambda m: "O = Black\n" + "\n".join(map(" ".join, board(m, "+OX"))),
    "diagram with labels": labelled,
    "diagram upside down": lambda m: labelled(m, upwards=True),
    "diagram in cells": lambda m: table(board(m, ("", "B", "W"))),
    "our drawing": lambda m: repr(next(zerodojo.read_positions("gomoku", " ".join(m)))),
}
MAYBE_REFUSED = {
    "wrapped": lambda m: textwrap.fill(" ".join(m), 14),
    "wrapped wide": lambda m: textwrap.fill(" ".join(m), 45),
    "from a corner": lambda m: " ".join(f"{x},{y}" for x, y in points(m)),
    "pairs in json": lambda m: json.dumps({"moves": points(m)}),
    "a point a line": lambda m: table([["x", "y"], *points(m)]),
    "cell numbers": lambda m: json.dumps([15 * y + x for x, y in points(m)]),
    "x and y": lambda m: json.dumps([{"x": x, "y": y} for x, y in points(m)]),
    "yaml": lambda m: "moves:\n" + "".join(f"  - {one}\n" for one in m),
    "misspelt": lambda m: json.dumps({"black": m[::2], "whtie": m[1::2]}),
    "two columns": lambda m: "\n".join(map(" ".join, zip(numbered(m), numbered(m)[4:]))),  # noqa: B905
    "protocol": lambda m: "START 15\nBOARD\n" + "".join(f"{x},{y},1\n" for x, y in points(m)),
    "xml": lambda m: "<record>" + "".join(f"<move>{one}</move>" for one in m) + "</record>",
}


def random_game(rng):
    """Each stone near an earlier one, as in real games."""
    position, moves = zerodojo.new_game("gomoku").play("h8"), ["h8"]
    for _ in range(rng.randint(12, 45)):
        near = rng.choice(moves)
        move = f"{chr(ord(near[0]) + rng.randint(-2, 2))}{int(near[1:]) + rng.randint(-2, 2)}"
        try:
            after = position.play(move)
        except InputError:
            continue
        if not after.over:
            position, moves = after, [*moves, after.last_move]
    return moves if len(moves) > 8 else random_game(rng)


def dressed(text, rng):
    if isinstance(text, bytes):
        return text
    text = rng.choice(["", "", "# kept for later\n", "\n"]) + text + rng.choice(["", "\n", "\n\n"])
    return (
        text.replace("\r\n", "\n")
        .replace("\n", rng.choice(["\n", "\r\n"]))
        .encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    )


@pytest.mark.parametrize("shape", [*READ, *MAYBE_REFUSED])
def test_a_game_in_any_shape_is_the_same_position_or_is_refused(shape):
    rng = random.Random(shape)
    for _ in range(5):
        moves = random_game(rng)
        data = dressed((READ | MAYBE_REFUSED)[shape](moves), rng)
        found, errors = read(data, "gomoku")
        if shape in READ or not errors:
            assert (found, errors) == expected(" ".join(moves)), data
        else:
            assert (found, len(errors)) == ([], 1), data


@pytest.mark.parametrize(
    "shape",
    [
        "numbered",
        "pairs",
        "a pair a line",
        "column",
        "colours",
        "sides",
        "headings",
        "pgn",
        "sav",
        "diagram",
        "diagram with labels",
        "our drawing",
        "matrix",
        "json list",
        "json objects",
    ],
)
def test_several_games_in_one_shape_stay_apart(shape):
    rng = random.Random(shape)
    games = [random_game(rng) for _ in range(3)]
    text = "\n\n".join(map(READ[shape], games))
    assert read(text, "gomoku") == expected(*map(" ".join, games))


@pytest.mark.parametrize(
    ("text", "games"),
    [
        ("1. h8 2. h9 3. i8 4. i9\n5. j8 6. j9 7. k8 8. g8\n", [GAME]),
        ("1. h8 h9 i8 i9\n5. j8 j9 k8 g8\n", [GAME]),
        (f"{GAME}\n{OTHER}", [GAME, OTHER]),
        (f"1. {GAME}\n2. {OTHER}", [GAME, OTHER]),
        (f"1,{GAME}\n2,{OTHER}", [GAME, OTHER]),
        (f"Game 1\n{GAME}\n-----\nGame 2\n{OTHER}", [GAME, OTHER]),
        (f'["{GAME}", "{OTHER}"]', [GAME, OTHER]),
        (json.dumps([GAME.split(), OTHER.split()]), [GAME, OTHER]),
        ("1. h8 h9\n2. h8 i9\n3. h8 h7", ["h8 h9", "h8 i9", "h8 h7"]),
        ("h8 h9\nh8 i9\nh8 h7", ["h8 h9", "h8 i9", "h8 h7"]),
        ("h8 h9 i9\nb2 c3 d2\nm12 n13 h9", ["h8 h9 i9", "b2 c3 d2", "m12 n13 h9"]),
        ("h8 h9 i8 i9\n\nj8 j9 k8 g8", ["h8 h9 i8 i9", "j8 j9 k8 g8"]),
        ("h8\nh8\nh8\nh8\nh8", ["h8"] * 5),
        ("5,5, 6,4\n0,0, 1,-1", ["m3 n4", "h8 i9"]),
        ("Ann vs Bo, 2020\nh8 h9", ["h8 h9"]),
        ("game,point\n1,h8\n1,h9\n2,h8\n2,i9", ["h8 h9", "h8 i9"]),
        ("Openings,,,,,,,,,,\nh8,i9,,,,,,,,,\n0,0,1,-1,,,,,,,", ["h8 i9", "h8 i9"]),
        ("[[0, 0], [1, -1]]", ["h8 i9"]),
        ("h8 pass i9 --", ["h8 pass i9 pass"]),
        ("(;B[hh];W[tt];B[ig];W[])", ["h8 pass i9 pass"]),
        (RIF, [GAME, OTHER]),
        (TAGS + "1. h8 h9 2. i8 white 3. -- i9 4. j8 j9\n5. k8 g8 1-0", [GAME]),
        ("1. h8 h9 2. i8 black 3. i9 j8 4. j9 k8 5. g8", [GAME]),
        (
            TAGS + "1. h8 -- 2. h9 -- 3. i8 white 4. -- i9 5. g7 -- 6. j8 j8 7. -- j9 8. k8 g8",
            [GAME],
        ),
        (TAGS + "1. h8 -- 2. h9 -- 3. i8 black 4. i9 j8 5. -- g7 6. j8 -- 7. j9 k8 8. g8", [GAME]),
    ],
)
def test_lines_are_read_as_the_games_that_they_are(text, games):
    assert read(text) == expected(*games)


@pytest.mark.parametrize(
    "text",
    [
        "Size: 19\nh8 s19",
        "Gomoku 19x19\n\nh8 s19",
        '{"boardSize": 19, "moves": "h8 s19"}',
        '{"size": 19, "games": ["h8 s19"]}',
        '{"defaultSettings": {"size": 19}, "puzzles": [{"stones": "H8S19"}]}',
        '{"board": "19x19", "moves": "h8 s19"}',
        '[GameType "60,19"]\n1. h8 s19',
        "19\n19\n2\n11 7\n0 18",
    ],
)
def test_a_stated_size_is_used(text):
    assert read(text, "gomoku") == expected("h8 s19", size=19)


@pytest.mark.parametrize(
    "text",
    ["White: i9\nBlack: h8\nWhite to move", "To move: W\n" + labelled(["h8", "i9"])]
    + [
        f'{{"black": ["h8"], "white": ["i9"], {turn}}}'
        for turn in ('"turn": "W"', '"side": 2', '"activePlayer": "white"', '"blackToMove": false')
    ]
    + ["black,white,next\nh8,i9,white"],
)
def test_a_stated_turn_is_used(text):
    assert read(text) == expected("h8 i9 pass")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("[]", "has no position"),
        ("{}", "no key moves"),
        ("1-0", "has no moves"),
        ("h8 h9 i8 i9\nj8 j9 k8 g8", "one game or several"),
        ("1. h8 h9\n2. i8 i9\n4. k8 g8", "move 5 has the number 4"),
        ("5. j8 6. j9", "move 1 has the number 5"),
        ("1. h8 h9\n2. i8 i9\nA fine move\n3. j8 j9", "move 5: 'a' is not a point"),
        ("h8\nh9\ni8\ni\nj8\nj9", "move 4: 'i' is not a point"),
        ("h8\nh9\ni8\nh9\nj8\nj9", "move 4: h9 is taken"),
        ("h8 h9 (i9 g7) i8", "save variations as SGF"),
        ("h8 h9 1-0 i8", "comes after the result"),
        ("B h8 W h9 W i9", "move 3 is not White's"),
        ("White to move\nh8 h9", "White is said to move"),
        ("7,7 7,6 6,6", "where they are counted from"),
        ("8,8,0\n9,7,120\n7,9,5", "where they are counted from"),
        ('{"black": [[7, 7]]}', 'such as ["h8", "i9"]'),
        ('{"black": ["h8"], "to_mvoe": "black"}', "is it to_move?"),
        ('{"black": ["h8"], "player": 1}', "must be black or white"),
        ('{"black": ["h8"], "moves": ["i9"]}', "disagree"),
        ('{"moves": ["h8"], "initialStones": [["B", "a1"]]}', "'initialStones' is not read"),
        ('{"black": ["h8"], "whiteCoordinates": ["h9"]}', "is not read"),
        ("move,black,white\n1,h8,h9\n2,,i9\n3,j8,j9", "moves are missing"),
        ("id,moves\n1,h8,h9", "header"),
        (labelled(GAME.split()).replace("X", "O"), "whose turn it is"),
        (labelled(GAME.split()).replace("I J K L M N O", "J K L M N O P"), "no column i"),
        (labelled(GAME.split()).replace("X", "?", 1), "the board has '?'"),
        ("\n".join(map("".join, board(["h8"])[1:])), "has 14 rows"),
        ('[GameType "30,8"]\n1. f5 d6', "another game"),
        (TAGS, "no moves"),
        ("15\n15\n3\n7 7\n6 7", "Yixin .sav"),
        (b"\xffRenLib\xff\x03\x04" + b"\xff" * 10 + b"\x78\x00", "RenLib library (.lib)"),
        ("<record><move>h8</move></record>", "give RenjuNet's RIF database"),
        ("<database><game><move>h8</move><move>h9</move></game></database>", "one <move>"),
        (RIF[: RIF.index("h9 i8")], "cut short"),
        ("(;B[hh]C[good]oops;W[ig]C[bad];B[gi])", "damaged"),
        ("Piskvorky 15x15, 11:11, 0\n8,8,0\n-1\nh8 h9 i8", "follows the .psq"),
    ],
)
def test_what_is_not_read_gets_one_message_and_no_answer(source, cause):
    found, (error,) = read(source)
    assert not found
    assert cause in error


def test_moves_outside_of_an_sgf_game_are_reported():
    found, (error,) = read("(;B[hh])\nThe rest\n;W[hg];B[ih])")
    assert found == expected("h8")[0]
    assert error.startswith("line 3: ") and "outside of any SGF game" in error


def test_a_pos_file_that_looks_like_text_is_known_by_its_name(tmp_path):
    moves = ["c8", "d8", "c9", "d9", "e7", "e10", "f8", "f9", "g8", "h9"]
    (tmp_path / "game.POS").write_bytes(READ["pos"](moves))
    assert read(tmp_path / "game.POS") == expected(" ".join(moves))
    (tmp_path / "game.POS").write_bytes(READ["pos"](GAME.split())[:-1])
    assert "damaged .pos" in read(tmp_path / "game.POS")[1][0]


def test_an_sgf_of_five_megabytes_on_one_line_is_read():
    text = sgf(GAME.split())[:-1] + "C[" + "A long comment. " * 320_000 + "])"
    assert read(text.encode()) == expected(GAME)


def test_the_database_gives_its_players_and_results():
    first, second = read_trees("renju", RIF.encode())
    assert first.facts == {
        "black": "Anu Tamm",
        "white": "一郎 山田",
        "result": "0",
        "date": "2020-04-01",
        "event": "Spring & Autumn",
        "round": "3",
        "rule": "Soosõrv-8",
        "source": "RenjuNet game 1",
        "about": "Other fifth moves offered: g7,g9",
    }
    assert (second.facts["white"], second.facts["result"]) == ("Anu Tamm", "W+")


def test_the_database_is_read_a_game_at_a_time():
    start, game = RIF[: RIF.index("<game ")].split("\n"), f"<game><move>{GAME}</move></game>"
    endless = starmap(Row, enumerate(chain(start, repeat(game)), 1))
    _, records = read_records(endless, StonesMapper(zerodojo.make_game("renju")))
    assert [line for line, _ in islice(records, 2)] == [10, 11]


@pytest.mark.parametrize(
    ("moves", "facts"),
    [
        ("1. h8 h9 2. i8 white 3. -- i9 1-0", ("one", "two", "B+")),
        ("1. h8 h9 2. i8 black 3. i9 j8 1-0", ("two", "one", "W+")),
    ],
)
def test_playok_names_the_players_by_the_colours_that_they_took(moves, facts):
    (tree,) = read_trees("gomoku", TAGS + moves)
    assert (tree.facts["black"], tree.facts["white"], tree.facts["result"]) == facts


def test_the_saved_files_give_their_answers(data):
    cases = map(json.loads, (data / "saved" / "answers.jsonl").read_text().splitlines())
    cases = [case for case in cases if case["file"].startswith(("renju", "gomoku"))]
    assert cases
    for case in cases:
        found = zerodojo.analyze_all(
            case["command"][1], data / "saved" / case["file"], player="patterns"
        )
        assert [one.best for one in found] == case["expect"]["best"], case["file"]


@pytest.mark.parametrize("comment", ['"# Round 1, board 2"', ",# a note", ";#;Black"])
def test_a_comment_that_a_spreadsheet_saved_is_no_empty_board(comment):
    assert read(f"{comment}\n{GAME}") == read(GAME)


@pytest.mark.parametrize(("left", "right", "above"), [(1, 0, 1), (0, 2, 2), (2, 3, 0)])
def test_a_sheets_margins_do_not_make_a_board_larger(left, right, above):
    rows = [["."] * 15 for _ in range(15)]
    rows[7][7], rows[6][8] = "X", "O"
    rows = [[""] * 15] * above + rows
    text = "\n".join(",".join([""] * left + row + [""] * right) for row in rows)
    assert read(text) == read("h8 i9")


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("margin", [[], [""]])
def test_a_sheet_with_coordinates_may_leave_its_points_empty(delimiter, margin):
    rows = [["", *"ABCDEFGHIJKLMNO"], *([str(row), *[""] * 15] for row in range(15, 0, -1))]
    rows[8][8], rows[7][9] = "X", "O"
    text = "\n".join(delimiter.join(margin + row + margin) for row in rows)
    assert read(f"{text}\n\n{GAME}") == read(f"h8 i9\n\n{GAME}")
