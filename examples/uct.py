"""A selection rule of your own: UCT, with the network's prior as a progressive bias.

zerodojo train game=connect4 search=examples/uct.py search.params.exploration=0.5
zerodojo match connect4 "shipped(search=examples/uct.py)" shipped
"""

import math
from typing import Any

import zerodojo


class Uct(zerodojo.SelectionRule):
    def __init__(self, exploration: float = 0.3, bias: float = 4.0) -> None:
        self.exploration, self.bias = exploration, bias

    def score(self, node: Any, edges: Any, scores: Any) -> None:
        for slot, edge in enumerate(edges):
            tries = 1 + edge.visits + edge.pending
            q = edge.q if edge.visits else node.q
            bonus = self.exploration * math.sqrt(math.log(node.visits) / tries)
            scores[slot] = q + bonus + self.bias * edge.prior / tries
