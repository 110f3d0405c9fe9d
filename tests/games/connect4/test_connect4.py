import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zerodojo import InputError, make_game
from zerodojo.api.reading import read_entries

GAME = make_game("connect4")


def has_four(cells):
    return any(
        all((column + i * right, row + i * up) in cells for i in range(4))
        for column, row in cells
        for right, up in ((1, 0), (0, 1), (1, 1), (1, -1))
    )


@given(st.randoms(use_true_random=True))
def test_the_bitboards_agree_with_a_plain_board(random):
    state, stones, heights, done = GAME.parse("-")[None], (set(), set()), [0] * 7, [False]
    while not done[0]:
        mover = sum(heights) % 2
        free = [column for column in range(7) if heights[column] < 6]
        wins, blocks = (
            [column for column in free if has_four(stones[side] | {(column, heights[column])})]
            for side in (mover, 1 - mover)
        )
        assert GAME.to_move(state)[0] == mover
        assert np.flatnonzero(GAME.legal(state)[0]).tolist() == free
        assert GAME.forced(state)[0] in (wins or blocks or [-1])
        assert {(c, 5 - r) for r, c in np.argwhere(GAME.observe(state)[0, 0])} == stones[mover]

        column = random.choice(free)
        stones[mover].add((column, heights[column]))
        heights[column] += 1
        state, rewards, done = GAME.step(state, np.array([column]))
        assert done[0] == (column in wins or sum(heights) == 42)
        assert rewards[0, mover] == -rewards[0, 1 - mover] == (column in wins)


def test_a_full_board_is_a_draw():
    state = GAME.parse("45571463761761476724247631645512221253533"[:41])
    _, rewards, done = GAME.step(state[None], GAME.legal(state[None]).argmax(axis=1))
    assert done[0]
    assert not rewards.any()


def test_the_auxiliary_target_is_from_the_movers_side():
    state, final = GAME.parse("1")[None], GAME.parse("1212121")[None]
    own, other = GAME.auxiliary(state, final).reshape(2, 6, 7)
    assert own[3:, 1].tolist() == [1, 1, 1]
    assert other[2:5, 0].tolist() == [1, 1, 1]
    assert np.isnan(other[5, 0])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1111111", "move 7: column 1 is full"),
        ("12121212", "move 8 comes after the end"),
        ("448", "not a list of columns"),
        ("4x4", "not a list of columns"),
    ],
)
def test_a_bad_position_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        GAME.parse(text)


@given(st.text() | st.text("1234567 ,-"))
def test_any_text_gives_a_state_or_an_input_error(text):
    try:
        assert GAME.parse(text).shape == (2,)
    except InputError as error:
        assert len(str(error).splitlines()) == 1


def test_full_columns_match_the_published_positions(data):
    for path in (data / "connect4").iterdir():
        lines = path.read_text().splitlines()
        legal = GAME.legal(np.stack([entry.state for entry in read_entries(GAME, path)]))
        assert legal.tolist() == [[score != "x" for score in line.split()[1:]] for line in lines]
