import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from zerodojo import InputError, make_game
from zerodojo.api.reading import read_entries

SUDOKU = make_game("sudoku")
PUZZLE = "2.3.1.8..........9..5.7..3..97.423......5.2.8.......7.6..9....2........352.1...6."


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
