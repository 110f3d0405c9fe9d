import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zerodojo import InputError, make_game, new_game, read_positions, read_trees

SGF = "(;GM[1]FF[4]SZ[9]KM[7.5];B[ee];W[cg];B[];W[gc])"


def read(text):
    (position,) = read_positions("go", text)
    return position


def stones(position):
    game, state = position._game, position._state
    return [
        " ".join(game.move_name(game.move_of(one)) for one in game.points_of(state, colour))
        for colour in range(2)
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "e5 c3 pass g7",
        "E5,C3,PASS,G7\r\n",
        "My game\n\n1. e5 2. c3 3. pass 4. g7  # a comment",
        "id,moves\n1,e5 c3 pass g7\n",
        '{"moves": ["e5", "c3", "pass", "g7"]}',
        json.dumps({"sgf": SGF}),
        SGF,
        SGF.replace("B[]", "B[tt]").replace(";", "\r\n;"),
        "(;SZ[9]RU[Japanese]C[a \\] b]\n(;B[ee]\n(;W[cg]BL[3]\n(;B[]\n(;W[gc])(;W[aa])))))",
        "(;SZ[9]AP[foxwq]KM[375];B[ee];W[cg];B[];W[];B[];W[gc])",
    ],
)
def test_every_way_to_write_a_game_gives_the_same_position(text, encoding):
    assert str(read(text.encode(encoding))) == "e5 c3 pass g7"


@pytest.mark.parametrize(
    ("root", "komi"),
    [
        ("KM[6.50]", 6.5),
        ("KM[5,5]", 5.5),
        ("KM[-3]", -3),
        ("KM[0]", 0),
        ("KM[3.75]", 7.5),
        ("KM[650]", 6.5),
        ("KM[325]", 6.5),
        ("KM[50]AP[GNU Go:3.8]AP[foxwq]", 0.5),
        ("KM[50]", 50),
        ("KM[]", 7.5),
        ("HA[2]", 0.5),
    ],
)
def test_komi_is_read_as_servers_write_it(root, komi):
    assert read(f"(;GM[1]{root})").facts["komi"] == komi


@pytest.mark.parametrize(
    "start",
    [
        "HA[2]AB[dp][pd]",
        "HA[2]AB[dp][pd]PL[W]",
        "HA[2];AB[dp][pd]",
        "HA[2]",
        "HA[2];B[dp];B[pd]",
        "AB[dp:eq][pd]AE[ep:eq][dq]",
    ],
)
def test_handicap_stones_are_set_up_however_they_are_written(start):
    end = read(f"(;KM[0.5]{start};W[dd];B[pp])")
    assert stones(end) == ["d4 q4 q16", "d16"]
    assert [one.last_move for one in end.history[-2:]] == ["d16", "q4"]
    (tree,) = read_trees("go", f"(;KM[0.5]{start};W[dd];B[pp])")
    assert tree.main_line[-1].position.facts == end.facts
    assert ";B[dp]" in start or "AB[dp][pd]PL[W]KM[0.5]HA[2];W[dd]" in end.record(".sgf")
    assert read(str(end)).facts == end.facts


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("e5 c3 e5", "move 3: e5 is occupied"),
        ("e5 oops", "move 2: 'oops' is not a point"),
        ("pass pass e5", "move 3: e5 comes after the end of the game"),
        ("(;GM[4]SZ[15];B[hh])", "another game: GM is '4'"),
        ("(;SZ[21];B[hh])", "must be square, and 5 to 19 wide, not '21x21'"),
        ("(;SZ[9:13];B[hh])", "not '9x13'"),
        ("(;SZ[9];B[ee];W[kk])", "move 2: a stone is off the 9x9 board"),
        ("(;SZ[9]KM[lots])", "the komi 'lots' is not a number"),
        ("(;SZ[9]KM[6.3])", "multiple of 0.5"),
        ("(;SZ[9]AB[aa]AW[ab][ba])", "the stone at a9 has no liberty"),
        ("(;RU[NZ];B[ab];W[jj];B[ba];W[aa])", "move 4: a19 is suicide here, .* rules 'NZ'"),
        ("(;SZ[9];B[ee];W[c", "cut short"),
    ],
)
def test_a_faulty_record_is_told_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_file_may_mix_sizes_and_a_tree_keeps_all_that_it_had():
    text = "(;GM[1]SZ[13]KM[6.5]PB[Ann]RE[W+R];B[dd]C[good]TR[dd](;W[jj]XY[1])(;W[dd])(;W[jd]))"
    first, second = read_trees("go", f"{text}\n{SGF}")
    assert (first.facts["result"], len(second.main_line)) == ("W+R", 5)
    fork = first.root.children[0]
    assert (fork.comment, fork.marks) == ("good", {"d10": "\u25b3"})
    assert [one.move for one in fork.children] == ["k4", "k10"]
    assert fork.faults == ["move 2: d10 is occupied"]
    fork.play("pass")
    again = first.record()
    assert "XY[1]" in again and "(;W[])" in again and "KM[6.5]" in again


def test_a_saved_game_has_its_opening_its_komi_and_its_result():
    game = make_game("go", komi=6)
    text = game.format_record(game.parse("e5"), [game.pass_move] * 2, ".sgf")
    assert text.endswith("KM[6]RE[B+75];B[ee];W[];B[])\n")
    assert read(text).winner == 0
    assert read(str(new_game(game).play("c3"))).facts["komi"] == 6


@given(
    st.lists(
        st.sampled_from(
            [
                *";()",
                "B[aa]",
                "W[ba]",
                "W[ab]",
                "B[]",
                "W[tt]",
                "AB[aa:bb]",
                "AE[aa]",
                "PL[W]",
                "HA[3]",
                "KM[.5]",
                "B[zz]",
            ]
        ),
        max_size=14,
    )
)
def test_any_record_is_refused_or_gives_the_position_of_its_tree(parts):
    text = f"(;SZ[9]{''.join(parts)})"
    try:
        ends = [*read_positions("go", text)]
    except InputError:
        return
    for end, tree in zip(ends, read_trees("go", text), strict=True):
        assert stones(end) == stones(tree.main_line[-1].position)
