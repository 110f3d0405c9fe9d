import math

import numpy as np
import pytest

from zerodojo.actors.search import puct
from zerodojo.actors.search.tree import EDGE, NODE


def root_with(visits, q, lost=False):
    (node,), edges = np.zeros(1, NODE), np.zeros(len(visits), EDGE)
    node["children"], edges["visits"], edges["q"], edges["lost"] = len(visits), visits, q, lost
    return node, edges


@pytest.mark.parametrize(("greed", "best"), [(0.0, 0), (8.0, 1)])
def test_with_greed_a_better_value_outweighs_twice_the_visits_but_not_a_hundred_times(greed, best):
    weights = np.zeros(3)
    puct.weigh_visits(*root_with([200, 100, 2], [0.0, 0.1, 0.3]), weights, greed)
    assert weights.argmax() == best


def test_the_lead_is_the_visits_that_the_best_move_could_spare():
    root = root_with([100, 40, 0], [0.0, math.log(2) / 8, 0.0])
    assert [puct.lead(*root, greed) for greed in (0.0, 8.0)] == pytest.approx([60, 20])
    assert puct.lead(*root_with([5, 40], [0.0, -1.0], [False, True]), 8.0) == math.inf
