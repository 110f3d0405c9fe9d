"""An argument of the wrong type, or past a limit, gets InputError from the public API."""

import inspect
import json
import pickle
import shlex
from pathlib import Path

import pytest

import zerodojo
from zerodojo.base.arguments import refusing_past_limits
from zerodojo.base.errors import command_line

FUNCTIONS = [
    name
    for name in zerodojo.__all__
    if inspect.isfunction(getattr(zerodojo, name)) and name not in ("rule", "register_envs")
]


class Mine(zerodojo.Player):
    def choose(self, game, states, rng):
        return game.legal(states).argmax(axis=1)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_argument_is_checked(name):
    parameters = inspect.signature(function := getattr(zerodojo, name)).parameters
    needed = {
        key: zerodojo.new_game("connect4") if one.annotation is zerodojo.Position else "x"
        for key, one in parameters.items()
        if one.default is one.empty and one.kind == one.POSITIONAL_OR_KEYWORD
    }
    for key, one in parameters.items():
        if one.annotation is not bool and one.kind != one.VAR_KEYWORD:
            wrong = object()
            arguments = [*needed.values(), wrong] if one.kind == one.VAR_POSITIONAL else []
            with pytest.raises(zerodojo.InputError, match=f"^{key} must be .*, not object$"):
                function(*arguments, **({} if arguments else needed | {key: wrong}))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: zerodojo.analyze("connect4", "4", player=3), "an Evaluator or a Player, not int"),
        (lambda: zerodojo.match("connect4", Mine, "random"), "the class Mine; call it"),
        (lambda: zerodojo.match("connect4", "random", "random", games=2.5), "a whole number"),
        (lambda: zerodojo.match("connect4", Mine(), Mine(), openings=[4]), "each of openings"),
        (lambda: zerodojo.evaluate("connect4", model=Mine()), "or an Evaluator, not Mine"),
        (lambda: [*zerodojo.analyze_all("connect4", [44], player=Mine())], "line 1: a position"),
        (lambda: zerodojo.load("connect4").predict(44), "positions must be"),
        (lambda: zerodojo.load("connect4").predict([None]), "line 1: a position must be"),
    ],
)
def test_the_message_says_what_would_do(call, message):
    with pytest.raises(zerodojo.InputError, match=message):
        call()


def test_a_parsers_own_limits_become_refusals():
    for text, message in (("[" * 100_000, "nested too deeply"), ("9" * 5_000, "too many digits")):
        with pytest.raises(zerodojo.InputError, match=message), refusing_past_limits():
            json.loads(text)


def test_a_suggested_command_reads_back_as_its_words():
    line = command_line("zerodojo", "resume", Path("-a b;$(c)'"))
    assert shlex.split(line) == ["zerodojo", "resume", "./-a b;$(c)'"]


def test_a_function_can_still_be_sent_to_a_pool_of_processes():
    assert pickle.loads(pickle.dumps(zerodojo.match)) is zerodojo.match


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: zerodojo.make_game("openspiel:hex(" + "a=b(" * 20_000), "at most 500 characters"),
        (lambda: zerodojo.make_game("openspiel:mnk(m=-5)"), "no moves or no board"),
        (lambda: zerodojo.make_game("x" * 100_000 + ".py"), "too long"),
        (lambda: zerodojo.new_game("connect4", seed=10**5_000), "seed has more than 300 digits"),
        (lambda: zerodojo.tournament("connect4", "x" * 100_000), "too long|needs 2"),
        (lambda: [*zerodojo.analyze_all("connect4", "4", player="~no-such-user/x")], "no user has"),
    ],
)
def test_what_is_past_a_limit_gets_a_short_refusal(call, message):
    with pytest.raises(zerodojo.InputError, match=message) as refusal:
        call()
    assert len(str(refusal.value)) < 300
