import math
import re
from dataclasses import replace

import numpy as np
import pytest

from tests.support import ROOT, constant_evaluator, make_self_play, random_states, tree_search
from zerodojo import InputError, SelectionRule, make_game
from zerodojo.actors.search.interface import SearchSettings
from zerodojo.actors.search.selection import selection_of
from zerodojo.actors.selfplay.compiled import CompiledGames
from zerodojo.actors.settings import ActorSettings
from zerodojo.base.cuda import compile_to_ptx
from zerodojo.base.plugins import Plugin
from zerodojo.base.timing import WorkCounters
from zerodojo.store.store import ControlState

GAME = make_game("connect4")
UCT = SearchSettings(simulations=8).with_code(
    Plugin.find("selection", str(ROOT / "examples/uct.py"))
)


class Textbook(SelectionRule):
    """PUCT as it is built in."""

    def score(self, node, edges, scores):
        for slot in range(len(edges)):
            edge = edges[slot]
            q = edge.q if edge.visits else node.q - 0.2
            scores[slot] = q + 1.4 * math.sqrt(node.visits) * edge.prior / (1 + edge.visits)


def opinions(states):
    weights = np.random.default_rng(0).normal(size=(np.prod(GAME.observation_shape), 8))
    outputs = GAME.observe(states).reshape(len(states), -1) @ weights / 8
    return outputs[:, :7], np.tanh(outputs[:, 7:]) * [1, -1]


def test_puct_written_as_an_own_rule_searches_like_the_built_in_one():
    states, settings = random_states(GAME, 32), SearchSettings("puct", children=3)
    ours, theirs = (
        tree_search(GAME, opinions, one).run(states, 60, np.random.default_rng(0))
        for one in (settings, settings.with_code(Textbook()))
    )
    assert np.array_equal(ours.moves, theirs.moves)
    assert np.allclose(ours.policy_weights, theirs.policy_weights)


@pytest.mark.parametrize(
    ("body", "line", "cause"),
    [
        ("scores[len(edges)] = 0", 4, "IndexError"),
        ("scores[0] = edges[0].count", 4, "count"),
        ("scores[0] = 1", 3, "score leaves nan in scores for an edge with 0 visits"),
        pytest.param("edges[0].q = 1", 3, "changes its edges", marks=pytest.mark.slow),
        pytest.param("scores[0] = self.c", 4, "rule has no attribute", marks=pytest.mark.slow),
        pytest.param("while node.visits: scores[0] = 1", 4, "not end", marks=pytest.mark.slow),
    ],
)
def test_a_wrong_rule_is_told_by_its_line_before_any_search(tmp_path, body, line, cause):
    (file := tmp_path / "rule.py").write_text(
        "import zerodojo\nclass Mine(zerodojo.SelectionRule):\n"
        f"    def score(self, node, edges, scores):\n        {body}\n"
    )
    with pytest.raises(InputError, match=rf"^{re.escape(str(file))}, line {line}: .*{cause}"):
        selection_of(GAME, SearchSettings().with_code(Plugin.find("selection", str(file))))


def test_a_rule_needs_its_parameters_and_a_tree():
    with pytest.raises(InputError, match=r"uct\.py, line \d+: .*'typo'"):
        selection_of(GAME, replace(UCT, params={"typo": 1}))
    with pytest.raises(InputError, match="no tree"):
        selection_of(make_game("rummikub"), UCT)


class Rightmost(Textbook):
    def policy_target(self, node, edges, weights):
        for slot, edge in enumerate(edges):
            weights[slot] = edge.move == 6


@pytest.mark.slow
def test_an_own_rule_runs_in_compiled_self_play_with_its_own_policy_target():
    settings = SearchSettings(simulations=4, follow_forced=False).with_code(Rightmost())
    games = CompiledGames(
        GAME, make_self_play(GAME)._cache, settings, ActorSettings(games=4), 3, WorkCounters()
    )
    games._evaluate.use(constant_evaluator(GAME))
    games.start(np.arange(4), GAME.reset(1, 4, np.random.default_rng(0)), np.zeros(4), False)
    played = next(one for _ in range(50) if (one := games.play(ControlState())[1]))
    assert set(played.steps.moves.tolist()) == {6}


@pytest.mark.slow
def test_self_play_with_an_own_rule_compiles_for_cuda():
    games = CompiledGames(GAME, None, UCT, ActorSettings(games=1), 1, WorkCounters())
    assert ".entry" in compile_to_ptx(*games.advancing)
