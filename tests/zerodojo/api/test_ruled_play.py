"""Opening rules in the hands of the agent, and in `match`, `tournament` and `play`."""

import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

import zerodojo
from tests.support import json_lines
from zerodojo.actors.arena.negotiators import ValueNegotiator
from zerodojo.api.game_trees import read_trees
from zerodojo.api.opening_rules import OpeningAgent, start_opening
from zerodojo.api.playing import Table

RULES = ("swap2", "taraguchi-10", "soosorv-8")


def after(rule, actions):
    opening = start_opening("renju", rule)
    for action in actions.split():
        opening = opening.act(action)
    return opening


def finished(rule, agent):
    opening = start_opening("renju", rule)
    while not opening.done:
        opening = opening.act(agent.action(opening))
    return opening


@pytest.mark.parametrize(
    ("rule", "actions", "answer"),
    [
        ("swap2", "h8 a1 i9", "black"),
        ("swap2", "a1 h8 o15", "white"),
        ("swap2", "h8 a1 i9 two o1 h9", "black"),
        ("soosorv-8", "h8 h9 i9 stay a1 2", "black"),
        ("soosorv-8", "h8 h9 i9 stay i8 3 stay g7 a1 h7", "a1"),
        ("taraguchi-10", "h8 stay h9 stay i9 stay e5", "ten"),
    ],
)
def test_the_agent_takes_what_is_plainly_better(rule, actions, answer):
    assert OpeningAgent("renju", simulations=32, seed=0).action(after(rule, actions)) == answer


class Distances:
    """A judge by which Black's new stone is worth the more, the nearer it is to the centre."""

    def __init__(self, opening):
        self.game, self.before = opening.game, opening.game.stones(opening.state[None])

    def raw_values(self, states, share=1.0):
        rows, columns = np.divmod((self.game.stones(states) != self.before).argmax(axis=1), 15)
        return -(0.35 - 0.1 * ((rows - 7) ** 2 + (columns - 7) ** 2))

    appraise = raw_values


def test_the_agent_declares_an_even_number_and_offers_its_best():
    opening = after("soosorv-8", "h8 h9 i9 stay a2").negotiation
    agent = ValueNegotiator(Distances(opening), np.random.default_rng(0))
    # Three points are worth 0.25, three 0.15, and the next ones -0.05.
    assert agent.action(opening) in ("7", "8")
    opening = opening.after("6").after("stay")
    while opening.kind == "offer":
        opening = opening.after(agent.action(opening))
    assert set(map(opening.name_of, opening.offers)) == {"g8", "i8", "h7", "g7", "i7", "g9"}


@pytest.mark.parametrize("rule", RULES)
def test_the_agents_openings_are_even_and_follow_the_seed(rule):
    agents = [OpeningAgent("renju", simulations=0, seed=seed) for seed in (0, 0, 1, 2, 3)]
    same, *positions = (finished(rule, agent).position for agent in agents)
    assert str(same) == str(positions[0])
    assert len(set(map(str, positions))) == 4
    free = zerodojo.analyze("renju", "h8 h9 i9", simulations=0).value
    values = [one.value for one in zerodojo.analyze_all("renju", positions, simulations=0)]
    assert np.mean(np.abs(values)) < 0.2 < abs(free)


@pytest.mark.parametrize("rule", RULES)
def test_the_score_and_the_records_follow_the_swaps(cli, rule):
    options = "--games", 6, "--simulations", 0, "--opening-rule", rule, "--save", "games.sgf"
    status, out, err = cli("match", "renju", "shipped", "random", *options, "--json")
    assert status == 0, err
    (result,) = json_lines(out)
    assert (result["wins"], result["distinct_games"], result["stand_ins"]) == (6, 6, [])
    for tree, black in zip(read_trees("renju", Path("games.sgf")), result["black"], strict=True):
        end, colour = tree.main_line[-1].position, "AB".index(black)
        assert end.winner == colour
        assert tree.facts[("black", "white")[colour]] == "A: shipped"
        assert tree.facts["result"] == f"{'BW'[colour]}+"
        assert rule == "swap2" or re.match("h8 [ghi][789] ", str(end))


def test_both_colours_are_scored_and_a_baseline_has_a_stand_in():
    result = zerodojo.match("gomoku", "patterns", "random", games=4, opening_rule="swap2", seed=1)
    assert (result.wins, result.details["stand_ins"]) == (4, ["A"])
    assert set(result.details["black"]) == {"A", "B"}


def test_a_tournament_takes_a_rule(monkeypatch):
    monkeypatch.setattr("zerodojo.api.tournaments.usable_cores", lambda: 1)
    rows = zerodojo.tournament("renju", "random", "shipped@0", games=2, opening_rule="soosorv-8")
    assert [(row["player"], row["score"]) for row in rows] == [("shipped@0", 1), ("random", 0)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("match connect4 random random --opening-rule swap2", "connect4 has no opening rules"),
        ("play sudoku --opening-rule swap2", "sudoku has no opening rules"),
        ("play renju --opening-rule yamaguchi", "the rules are swap2, taraguchi-10, soosorv-8"),
        ("match renju random random --opening-rule soosorv-8 --size 14", "14x14 board has none"),
        ("match renju random random --opening-rule swap2 --openings x", "give one"),
        ("tournament renju random patterns --opening-rule swap2 --openings x", "give one"),
        ("match renju random random --rule taraguchi-10", "give it as --opening-rule"),
    ],
)
def test_an_impossible_combination_is_refused(refused, arguments, message):
    assert message in refused(*arguments.split())


def test_a_person_opens_undoes_and_is_swapped(cli):
    typed = "h8 h8\nh8 a1 i9 j10\nh9\nundo\nh8 a1 i9\nb2\nquit\n"
    options = "--opening-rule", "swap2", "--simulations", 0, "--save", "game.sgf"
    status, out, _ = cli("play", "renju", *options, typed=typed)
    assert status == 0
    told = "h8 is taken.*one too many.*second stone.*first stone.*takes Black.*You have White"
    assert re.search(f"{told}.*zerodojo plays", out, re.DOTALL)
    (saved,) = zerodojo.read_positions("renju", Path("game.sgf"))
    assert re.fullmatch(r"h8 a1 i9 b2 \w+", str(saved))


def test_the_verdict_and_the_totals_follow_the_swaps_and_the_opener_changes():
    table = Table("renju", opening_rule="swap2", simulations=0, seed=0)
    table.enter("h8 a1 i9")
    assert table.negotiate() == "takes Black"
    for point in ("o1", "a15", "o15", "a8", "o8", "h1", "h15"):
        if not table.position.over:
            table.enter(point)
            table.reply()
    assert (table.colour, table.verdict, table.totals.tolist()) == ("White", "You lose.", [-1, 1])
    table.next_round()
    assert (table.is_own_turn, table.totals.tolist()) == (False, [-1, 1])


def test_the_sixth_stone_is_no_pass():
    table = Table("renju", opening_rule="soosorv-8", simulations=0, seed=0)
    while table.opening:
        if not table.is_own_turn:
            table.negotiate()
        else:
            table.enter("white" if table.opening.kind == "choice" else table.hint())
    with pytest.raises(zerodojo.InputError, match="no pass yet"):
        table.enter("pass")


ENGINE = """
import sys
answers, lines = {answers}, None
for line in map(str.strip, sys.stdin):
    print(line, file=open("heard", "a"))
    if line.endswith("BOARD"):
        command, lines = line, []
    elif line == "DONE" and command == "SWAP2BOARD":
        print(answers[len(lines)], flush=True)
    elif line == "DONE" or line.startswith("TURN"):
        print("ERROR I give up", flush=True)
    elif "START" in line:
        print("OK", flush=True)
    elif line == "END":
        break
    elif "," in line:
        lines.append(line)
"""


def match_against(cli, answers):
    Path("stub.py").write_text(ENGINE.format(answers=answers))
    engine = f"engine:{shlex.quote(sys.executable)} -S stub.py"
    options = "--games", 2, "--simulations", 0, "--opening-rule", "swap2", "--save", "games.sgf"
    status, out, err = cli("match", "gomoku", engine, "shipped", *options, "--json")
    assert status == 0, err
    games = [str(one).split() for one in zerodojo.read_positions("gomoku", Path("games.sgf"))]
    return json_lines(out)[0], games


@pytest.mark.parametrize(
    ("answer", "black", "stones"),
    [("SWAP", "A", []), ("0,0", "B", ["a15"]), ("0,0 14,14", None, ["a15", "o1"])],
)
def test_an_outside_engine_opens_for_itself(cli, answer, black, stones):
    result, games = match_against(cli, {0: "7,7 0,14 8,6", 3: answer})
    assert games[0][:3] == ["h8", "a1", "i9"]
    assert games[1][3 : 3 + len(stones)] == stones
    assert (result["black"][0], result["stand_ins"], result["losses"]) == ("B", [], 2)
    assert not black or result["black"][1] == black


def test_an_engine_that_does_not_speak_swap2_is_asked_once(cli):
    result, _ = match_against(cli, {0: "UNKNOWN"})
    assert result["stand_ins"] == ["A"]
    assert Path("heard").read_text().count("SWAP2BOARD") == 1


def test_an_engine_forfeits_with_a_bad_opening(cli):
    result, _ = match_against(cli, {0: "7,7 7,7 8,8", 3: "1,1 2,2 3,3"})
    kinds = [(one["side"], one["kind"]) for one in result["forfeits"]]
    assert (kinds, result["losses"]) == ([("A", "foul"), ("A", "error")], 2)
