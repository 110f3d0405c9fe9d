"""`match`, and `evaluate`, which sets a model beside the untrained network."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import default_rng

from zerodojo.actors.arena.deadline import Deadline
from zerodojo.actors.arena.match import (
    Match,
    MatchResult,
    PlayedGame,
    points_in,
    result_of,
    scheduled,
    warm_up,
)
from zerodojo.actors.arena.negotiators import Negotiator, ruled_games
from zerodojo.actors.arena.openings import (
    START,
    Opening,
    distinct,
    random_openings,
    repeated,
    start_of,
    with_dice,
    with_symmetries,
)
from zerodojo.actors.arena.sprt import Sprt, batch_after
from zerodojo.actors.arena.strength import (
    Strength,
    needs_search,
    play_against,
    solve_rates,
    strength_of,
)
from zerodojo.actors.play.evaluator import Evaluator
from zerodojo.actors.play.names import baselines_of, named_player, split_simulations
from zerodojo.actors.play.players import Budget, Player, model_player
from zerodojo.api import check_option, match_games, option
from zerodojo.api.models import Model, Source, game_for, playable, selection_in
from zerodojo.api.players import (
    DEFAULT_SIMULATIONS,
    Side,
    Who,
    budget_of,
    engine_of,
    load_negotiator,
    load_player,
    model_of,
    side_of,
    start_engine,
)
from zerodojo.api.positions import GameName, position_of
from zerodojo.api.reading import read_entries
from zerodojo.api.saving import check_record_path, save_records, write_records
from zerodojo.base.errors import InputError, shown
from zerodojo.base.timing import Every
from zerodojo.games.game import Game
from zerodojo.games.play.chance import is_over
from zerodojo.games.play.opening_rules import TITLES, Negotiation
from zerodojo.games.powers import CandidateMoves, Chance, FewerPlayers, Scorings
from zerodojo.games.powers.notation import Records, notation_of
from zerodojo.games.powers.territory import Territory
from zerodojo.games.reading.move_lists import overrides
from zerodojo.interop.gtp.opponent import can_be_told
from zerodojo.interop.process import EnginePlayer
from zerodojo.run.tracking.terminal import say

MOST_GAMES = _MOST_OPENINGS = 100_000
_MOST_ELO, _REPORT_SECONDS = 1_000, 10.0
Files = Sequence[str | os.PathLike[str]]
Starts = Sequence[Opening] | str
"""The openings of some games, or the name of the rule by which the players agree on them."""


def match(
    game: GameName,
    a: Who,
    b: Who,
    *,
    games: int = 100,
    simulations: int | None = None,
    seconds: float | None = None,
    threads: int | None = None,
    openings: Files = (),
    opening_rule: str | None = None,
    sprt: Sequence[float] | str | None = None,
    save: str | os.PathLike[str] | None = None,
    size: int | None = None,
    rule: str | None = None,
    players: int | None = None,
    komi: float | None = None,
    seed: int = 0,
    trust: bool = False,
    force: bool = False,
) -> MatchResult:
    """Play `a` against `b` from varied openings, by default at 200 simulations a move.

    `openings` are files of positions to start from, and `save` is a file for the games. Under
    an `opening_rule`, such as `swap2`, the players agree on each opening and on their colours.
    With `sprt`, two Elo differences, it stops once a sequential test has accepted one of them.
    """
    rules = game_for(game, *map(model_of, (a, b)), size=size, rule=rule, players=players, komi=komi)
    record = Path(save).expanduser() if save else None
    check_record_path(rules, record, match_games.SUFFIXES)
    is_own_format = (
        isinstance(rules, Records) and record and record.suffix.lower() in rules.record_suffixes
    )
    has_no_names = isinstance(rules, CandidateMoves) and not overrides(
        notation_of(rules), "enter_move"
    )
    if record and has_no_names and not is_own_format:
        raise InputError(
            f"to be saved, the candidates of {rules.name} need move_text and enter_move"
        )
    test = None if sprt is None else Sprt(*_elo_bounds(sprt), rules.players)
    sides = sides_of(rules, (a, b), budget_of(simulations, seconds, threads))
    starts = starts_for(rules, sides, games, seed, openings, opening_rule)
    played, details = play_sides(rules, sides, games, seed, starts, test, named=True)
    named, names = [*match_games.games_of(rules, played)], (_name("A", a), _name("B", b))
    if record and is_own_format:
        lines = [(one.start, one.moves) for one in played]
        if isinstance(starts, str):
            empty = Negotiation.start(rules, starts).state
            lines = [(empty, [*one.opening.moves, *one.moves]) for one in played]
        save_records(rules, record, lines, [_facts(rules, one, names, starts) for one in played])
    elif record:
        rule = rules.scoring if isinstance(rules, Scorings) else rule
        players = rules.players if isinstance(rules, FewerPlayers) else players
        komi = rules.komi if isinstance(rules, Territory) else None
        given = {"size": size, "rule": rule, "players": players, "komi": komi}
        options = {key: value for key, value in given.items() if value is not None}
        write_records(record, [*match_games.json_lines(rules, named, names, options)])
    return result_of(played, details, rules.players, sprt=test and test.verdict, games=named)


def _elo_bounds(given: Sequence[float] | str) -> tuple[float, float]:
    try:
        low, high = map(float, given.split(",") if isinstance(given, str) else given)
    except (ValueError, TypeError):
        low = high = 0
    if not -_MOST_ELO <= low < high <= _MOST_ELO:
        raise InputError(
            f"{option('sprt')} takes two rising Elo differences within {_MOST_ELO:,} of 0,"
            f" such as 0,20, not {shown(str(given))}"
        )
    return low, high


def sides_of(game: Game, players: Iterable[Who], budget: Budget) -> list[Side]:
    if game.players == 1:
        raise InputError(f"{game.name} has one player, so it has no matches; use eval or compare")
    return [side_of(game, who, budget) for who in players]


def play_sides(
    game: Game,
    sides: Sequence[Side],
    games: int,
    seed: int,
    starts: Starts,
    test: Sprt | None = None,
    named: bool = False,
) -> tuple[list[PlayedGame], dict[str, Any]]:
    """The games and the details of a match in which each side has a budget of its own."""
    rngs, players = [default_rng([seed, side]) for side in (1, 2)], list[Player]()
    details: dict[str, Any] = {}
    in_turn = any(engine_of(who) or budget.seconds is not None for who, budget in sides)
    with ExitStack() as stack:
        engines: dict[str, EnginePlayer] = {}
        for letter, side, rng in zip("AB", sides, rngs, strict=True):
            if engine := start_engine(game, *side):
                engines[letter] = stack.enter_context(closing(engine))
            players.append(engine or load_player(game, *side, rng, one_game=in_turn))
            if not engine:
                warm_up(game, players[-1], rng)
        negotiators = [
            load_negotiator(game, *sides[at], default_rng([seed, 3 + at]), players[at])
            for at in range(2 * isinstance(starts, str))
        ]
        contest = Match(game, players, rngs, in_turn, named=named)
        opened, played = partial(_opened, game, starts, negotiators), list[PlayedGame]()
        report = Every(_REPORT_SECONDS)
        while len(played) < games and not (test and test.verdict):
            rounds = len(played) // game.players
            count = game.players * (1 if in_turn else batch_after(rounds)) if test else games
            played += (batch := contest.play(opened(rounds, min(count, games - len(played)))))
            if test:
                test.add([one.identity for one in batch], [one.score for one in batch])
                details = {"llr": round(test.llr, 3), "pentanomial": test.counts.tolist()}
                if report.due():
                    say(f"After {len(played):,} games, the log-likelihood ratio is {test.llr:.2f}.")
    if isinstance(starts, str):
        details |= _ruled_details(starts, sides, negotiators, played)
    cpu = {"AB"[side]: round(one, 6) for side, one in enumerate(contest.cpu_seconds_per_move)}
    details = {"cpu_seconds_per_move": cpu} | points_in(game, played) | details
    if engines:
        details["forfeits"] = [
            {"game": number, "side": "AB"[one.lead > 0], "kind": fault.kind, "reason": str(fault)}
            for number, one in enumerate(played, 1)
            if (fault := one.forfeit)
        ]
        slowest = {letter: round(one.slowest_seconds, 3) for letter, one in engines.items()}
        details["slowest_move_seconds"] = slowest
    return played, details


def _opened(
    game: Game, starts: Starts, negotiators: Sequence[Negotiator], rounds: int, games: int
) -> list[PlayedGame]:
    """The games that follow so many rounds, as far as their openings."""
    if isinstance(starts, str):
        return ruled_games(Negotiation.start(game, starts), negotiators, games)
    return scheduled(game, starts[rounds : rounds + games], games)


def _ruled_details(
    rule: str, sides: Sequence[Side], negotiators: Sequence[Negotiator], played: list[PlayedGame]
) -> dict[str, Any]:
    stand_ins = []
    for letter, (who, _), one in zip("AB", sides, negotiators, strict=True):
        has_values = isinstance(who, Model | Evaluator)
        if not (has_values or who == "random" or getattr(one, "speaks_it", False)):
            stand_ins.append(letter)
    black = ["AB"[one.seat] for one in played]
    return {"opening_rule": rule, "black": black, "stand_ins": stand_ins}


def _name(letter: str, who: Who) -> str:
    return f"{letter}: {os.fspath(who)}" if isinstance(who, str | os.PathLike) else letter


def _facts(game: Game, played: PlayedGame, names: Sequence[str], starts: Starts) -> dict[str, str]:
    if game.players != 2:
        return {}
    colours: Sequence[str] = getattr(game, "colours", ("black", "white"))
    how = "" if played.forfeit is None else "R" if played.forfeit.kind == "resign" else "F"
    win = f"{colours[played.seat ^ (played.lead < 0)][0].upper()}+{how}"
    facts = {colour: names[seat != played.seat] for seat, colour in enumerate(colours)}
    facts["result"] = "0" if played.score == 0.5 else win
    return facts | ({"opening": TITLES[starts]} if isinstance(starts, str) else {})


def starts_for(
    game: Game, sides: Sequence[Side], games: int, seed: int, files: Files, rule: str | None
) -> Starts:
    """How the games of a match or a tournament open. It also checks what the user has asked."""
    check_option("games", games, 1, MOST_GAMES)
    check_option("seed", seed, 0)
    if rule is not None and files:
        both = f"{option('openings')} and {option('opening_rule')}"
        raise InputError(f"{both} both say how the games open; give one")
    if rule is not None:
        return Negotiation.start(game, rule).rule
    count, rng = -(-games // game.players), default_rng(seed)
    as_moves = any((engine := engine_of(who)) and engine[0] == "gtp" for who, _ in sides)
    if files:
        paths = map(Path, [files] if isinstance(files, str | os.PathLike) else files)
        openings = list(with_symmetries(game, read_openings(game, paths, as_moves)))
    else:
        openings = random_openings(game, count, rng, game.levels)
    if as_moves and not (openings := [one for one in openings if can_be_told(game, one)]):
        raise InputError(f"GTP needs one starting position, and {game.name} has several")
    return with_dice(repeated(distinct(openings), count), rng) if files or as_moves else openings


def read_openings(game: Game, paths: Iterable[Path], as_moves: bool = False) -> list[Opening]:
    """With `as_moves`, each must be written as the moves that lead to it."""
    openings: list[Opening] = []
    for entry in (entry for path in paths for entry in read_entries(game, path)):
        place = f"{entry.source}, line {entry.line}"
        if entry.state is None:
            raise InputError(f"{place}: {entry.error}")
        if entry.game.actions != game.actions:
            raise InputError(f"{place}: the opening is for another board; set {option('size')}")
        if (seats := entry.game.players) != game.players:
            raise InputError(
                f"{place}: the opening is for {seats} players; set {option('players')}"
            )
        if is_over(game, entry.state[None])[0]:
            raise InputError(f"{place}: that game is over, and so is no opening")
        if len(openings) == _MOST_OPENINGS:
            raise InputError(f"{place}: there are more than {_MOST_OPENINGS:,} openings")
        position = position_of(entry)
        start, moves = position._start_and_moves()
        opening = Opening(entry.state, returns=position._returns)
        is_line = min(moves, default=0) >= 0 and not isinstance(game, Chance | CandidateMoves)
        if is_line and np.array_equal(start, start_of(game, START)):
            openings.append(opening._replace(moves=moves))
        else:
            openings.append(opening._replace(start=position._text or str(position)))
        if as_moves and not can_be_told(game, openings[-1]):
            raise InputError(f"{place}: a GTP engine needs an opening as moves from the start")
    return openings


def evaluate(
    game: GameName,
    *,
    model: Source = "shipped",
    games: int = 100,
    simulations: int | None = None,
    size: int | None = None,
    rule: str | None = None,
    seed: int = 0,
    trust: bool = False,
) -> list[dict[str, Any]]:
    """One row for each level of a puzzle, or for each baseline of a game.

    Under `untrained` are that network's figures, on the same cases and the same budget.
    A long evaluation reports its progress on standard error.
    """
    if isinstance(model, str) and (named := split_simulations(model))[1] is not None:
        model, simulations = named
    rules = game_for(game, model, size=size, rule=rule)
    check_option("games", games, 1, MOST_GAMES)
    check_option("seed", seed, 0)
    budget = budget_of(simulations, default=DEFAULT_SIMULATIONS * needs_search(rules))

    def measure(source: Source, deadline: Deadline) -> Strength:
        stored, network = playable(rules, source)
        if rules.players == 1:
            if selection_in(source):
                raise InputError(
                    "a selection rule is measured in matches, which a puzzle has none of"
                )
            return solve_rates(rules, network, games, budget.simulations, seed, deadline)
        player = model_player(rules, stored, network, budget, selection=selection_in(source))
        rivals = {
            name: named_player(rules, name, default_rng(seed)) for name in baselines_of(rules)
        }
        results = play_against(rules, player, rivals, games, seed, rules.levels, deadline)
        return strength_of(rules, results)

    with Deadline().reporting(lambda text, _: say(text)) as deadline:
        trained, untrained = measure(model, deadline), measure("untrained", deadline)
    return [
        {"test": test, "simulations": budget.simulations, **figures, "untrained": untrained[test]}
        for test, figures in trained.items()
    ]
