"""Puzzles above the top level."""

import numpy as np
import pytest

import zerodojo
from tests.runs import SMALL_BUT_THE_NET
from tests.support import ROOT, json_lines
from zerodojo import make_game
from zerodojo.actors.selfplay.breeder import Breeder, read_pool
from zerodojo.base.timing import WorkCounters
from zerodojo.games.exact_cover.breeding import breed, generated, rate, usual_rating
from zerodojo.run.curriculum import Curriculum, CurriculumSettings, CurriculumState

SUDOKU = make_game("sudoku")
BREEDING = (
    *(*SMALL_BUT_THE_NET, "game=sudoku", "cluster=inline", "replay.backend=sqlite", "net.blocks=1"),
    *("curriculum.start_level=bred", "curriculum.window=10", "curriculum.bred_threshold=0.3"),
    *("actors.games=16", "replay.min_positions=20", "run.log_seconds=0.1"),
)


@pytest.mark.parametrize(
    "game", [SUDOKU, make_game("sudoku", 6), make_game(ROOT / "examples/queens.py")]
)
def test_children_have_one_solution_and_only_givens_that_may_be_given(game):
    rng = np.random.default_rng(0)
    parents = generated(game, 6, rng)
    children, _ = breed(game, parents, np.full(6, 9.0), rng)
    assert game.solve_exactly(game.from_givens(children))[0].tolist() == [1] * 6
    assert (children != parents).any()
    assert not children[:, game.givable :].any()


def test_one_climb_makes_puzzles_clearly_harder():
    rng = np.random.default_rng(0)
    ratings = breed(SUDOKU, generated(SUDOKU, 12, rng), np.full(12, 9.0), rng)[1]
    assert ratings.mean() > usual_rating(SUDOKU) + 1


def test_the_rating_orders_the_published_grades(data):
    def mean_rating(name):
        lines = (data / "sudoku" / f"{name}.txt").read_text().splitlines()[:40]
        givens = SUDOKU.chosen(np.stack([SUDOKU.parse(line.split()[0]) for line in lines]))
        return rate(SUDOKU, givens.copy(), np.random.default_rng(0)).mean()

    easy, hard, diabolical, hardest = map(mean_rating, ("easy", "hard", "diabolical", "hardest"))
    assert easy == 0 < hard < diabolical < hardest - 4


def test_the_pool_is_shared_and_keeps_only_what_the_agent_solved(store):
    game, tracks = make_game("sudoku", 9, 6), np.arange(240)
    first, second = (Breeder(game, np.random.default_rng(seed), WorkCounters()) for seed in (0, 1))
    states, levels = first.draw(tracks, game.levels + 3)
    assert (min(levels) < max(levels) == game.levels + 3, set(states[:, -1])) == (True, {0, 1})
    first.judge(tracks, tracks % 2 == 0, np.ones(240))
    first.share(store)
    pool = [one for shelf in read_pool(game, store) for one in shelf]
    kept = np.concatenate([game.from_part(one.part, one.givens[None]) for one in pool])
    assert len(pool) > 20
    assert {one.tobytes() for one in kept} <= {one.tobytes() for one in states[::2]}
    second.share(store)
    relative = pool[0].givens.copy()
    relative[relative.argmax()] = False
    shelves = read_pool(game, store)
    assert second._place(pool[0], shelves) == []
    assert second._place(pool[0]._replace(givens=relative), shelves) != []
    assert sum(map(len, shelves)) == len(pool)
    assert (second._parents(1, 20)[:, None] == [one.givens for one in pool if one.part]).all(2).any(
        1
    ).mean() > 0.7


def test_the_curriculum_has_no_top_if_it_breeds():
    settings = CurriculumSettings(start_level=4, window=10, breed=True, bred_threshold=0.5)
    curriculum = Curriculum(settings, 4, CurriculumState(), breeds=settings.breeds(SUDOKU))
    for successes, level in (([0, 1] * 10, 4), ([1] * 8, 5), ([0, 1] * 50, 15)):
        for success in successes:
            curriculum.record(curriculum.level, success)
        assert curriculum.level == level
    assert not any(map(settings.breeds, (make_game("figure_sudoku"), make_game("sudoku", 4))))
    assert not CurriculumSettings(breed=True, top_level=4).breeds(SUDOKU)


def test_a_run_breeds_and_its_pool_outlives_it(cli):
    assert cli("train", *BREEDING, "stop.steps=80", "run.dir=run").status == 0
    run = zerodojo.Run("run")
    assert run.summary["level"] > 5
    assert run.curves["difficulty/rating"][-1][1] > usual_rating(SUDOKU)
    options = "generate", "sudoku", "--level", "bred", "--run", "run", "--json", "--count"
    before = json_lines(cli(*options, 5).out)
    assert before[0]["rating"] >= before[-1]["rating"] > usual_rating(SUDOKU)
    assert cli("resume", "run", "stop.steps=1").status == 0
    assert any(one in json_lines(cli(*options, 12).out) for one in before)
    assert "has only" in cli(*options, 999).err


def test_generate_breeds_puzzles_with_a_rating(cli, refused, tmp_path):
    out = cli("generate", "sudoku", "--level", "bred", "--rating", 4, "--count", 3).out
    (tmp_path / "bred").write_text(out)
    found = json_lines(cli("solve", "sudoku", "bred", "--method", "exact", "--json").out)
    for line, one in zip(out.splitlines(), found, strict=True):
        assert (line.split()[1], float(line.split()[2]) >= 4, one["unique"]) == (
            one["solution"],
            True,
            True,
        )
    assert "go with --level bred" in refused("generate", "sudoku", "--rating", 4)
    assert "no bred puzzles" in refused("generate", "figure_sudoku", "--level", "bred")
    assert "is for --method net" in refused("solve", "sudoku", "bred", "--loops", 4)


def test_training_refuses_a_best_first_search_for_a_game_that_is_no_puzzle(refused):
    assert "exact-cover" in refused("train", "game=connect4", "search.kind=best_first")
