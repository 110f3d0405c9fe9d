import itertools

import dimod
import numpy as np
import pytest
from dimod.serialization import coo
from hypothesis import given
from hypothesis import strategies as st

from zerodojo import make_game
from zerodojo.games.exact_cover.qubo import Qubo
from zerodojo.games.sudoku.polynomial import Objective

SMALL = make_game("sudoku", 4)


def small_qubos(game, count):
    """Of full grids with cells taken out, so that some have several solutions."""
    rng = np.random.default_rng(0)
    while count:
        solution = game.solve_exactly(game.reset(1, 1, rng))[1]
        state = game.with_chosen(
            solution, game.chosen(solution) & (rng.random(game.actions) < 0.42)
        )
        if 12 <= game.legal(state).sum() <= 18:
            count -= 1
            yield Qubo(game, state[0])


@pytest.mark.parametrize("game", [SMALL, make_game("figure_sudoku")], ids=lambda game: game.name)
def test_by_enumeration_the_energy_is_zero_exactly_at_a_solution(game):
    counts = []
    for qubo in small_qubos(game, 12):
        size = len(qubo.names)
        samples = (np.arange(2**size)[:, None] >> np.arange(size) & 1).astype(np.int8)
        energies = qubo.model.energies((samples, qubo.names))
        covers = np.zeros((game.actions, len(game.table.members)), np.float32)
        np.put_along_axis(covers, game.table.covers, 1, axis=1)
        sums = samples @ covers[qubo.options] + game.chosen(qubo.state[None]) @ covers
        assert (energies == np.square(sums - 1).sum(axis=1)).all()
        counts.append(game.solve_exactly(qubo.state[None], limit=1000)[0][0])
        assert (energies == 0).sum() == counts[-1]
    assert game is not SMALL or max(counts) > 1


def test_the_text_is_the_same_model_to_dimods_own_reader():
    qubo = next(small_qubos(SMALL, 1))
    lines = list(qubo.text_lines())
    model = coo.loads("\n".join(lines))
    model.offset = float(next(line for line in lines if line.startswith("# offset")).split()[-1])
    meanings = [line.split()[-1] for line in lines if line.startswith("# x[")]
    assert model.vartype is dimod.BINARY
    assert model.relabel_variables(dict(enumerate(meanings))) == qubo.model


@given(
    st.sampled_from([4, 6, 9, 16]),
    st.sampled_from(make_game("sudoku").polynomial_forms),
    st.integers(0, 1000),
)
def test_the_residuals_vanish_at_the_solution_and_have_the_right_derivatives(size, form, seed):
    game, rng = make_game("sudoku", size), np.random.default_rng(seed)
    solution = game.chosen(game.solve_exactly(game.reset(1, 1, rng))[1]).reshape(size, -1)
    digits = solution.argmax(axis=0) + 1
    objective = Objective(size, digits * (np.arange(size**2) % 3 > 0), form)
    assert np.abs(objective.residuals(digits[objective.blanks])).max() < 1e-9
    point, step = (
        rng.uniform(1, size, len(objective.blanks)),
        1e-6 * rng.normal(size=len(objective.blanks)),
    )
    change = (objective.residuals(point + step) - objective.residuals(point - step)) / 2
    np.testing.assert_allclose(objective.jacobian(point) @ step, change, rtol=1e-4, atol=1e-11)


def first_rows_residuals(row, form):
    size = len(row)
    residuals = Objective(size, np.zeros(size * size), form).residuals(np.tile(row, size))
    return np.abs(residuals.reshape(3 * size, -1)[0]).max()


def test_only_the_power_sums_force_a_permutation():
    impostor = [1, 2, 4, 4, 4, 5, 7, 9, 9]
    assert first_rows_residuals(impostor, "product-sum") < 1e-12
    assert first_rows_residuals(impostor, "power-sums") > 0.1
    for row in itertools.combinations_with_replacement(range(1, 7), 6):
        assert (first_rows_residuals(row, "power-sums") < 1e-9) == (len(set(row)) == 6)
