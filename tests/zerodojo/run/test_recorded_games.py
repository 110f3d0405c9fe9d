"""`run.from_records`: what is read from a file, and that all of it is trained on."""

import json
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import zerodojo
from tests.runs import SMALL_BUT_THE_NET
from tests.support import ROOT, json_lines
from tests.torch_support import JOB
from zerodojo.games.play.moves import random_moves
from zerodojo.games.reading import recorded
from zerodojo.games.reading.recorded import RecordedSteps, RecordReader
from zerodojo.learner.alphazero import AlphaZero
from zerodojo.learner.kernel_trainer import KernelTrainer
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.replay import recorded as feed
from zerodojo.learner.trainer import Trainer
from zerodojo.run import recorded_games
from zerodojo.run.config.loading import load_config
from zerodojo.store.episodes import Episodes
from zerodojo.store.trajectories import unsearched

GAME = zerodojo.make_game("connect4")
INLINE = (*SMALL_BUT_THE_NET, "net.width=16", "cluster=inline", "replay.backend=sqlite")
ALONE = (*INLINE, "run.from_records=games.txt", "run.self_play=false", "run.dir=run")


def read(text, game=GAME):
    """For each game its moves, and the first player's return or None; and the faults by line."""
    faults = {}
    parts = [*RecordReader(game).read(text, faults.__setitem__)]
    games = RecordedSteps.joined(parts)
    ends = games.lengths.cumsum()[:-1]
    each = zip(np.split(games.moves, ends), np.split(games.rewards, ends), games.ended, strict=True)
    return [(x.tolist(), paid[:, 0].sum() if ended else None) for x, paid, ended in each], faults


def random_games(count):
    rng, states = np.random.default_rng(0), GAME.reset(1, count, None)
    lines, rows = [""] * count, np.arange(count)
    while len(rows):
        states, _, done = GAME.step(states, moves := random_moves(GAME.legal(states), rng))
        for row, move in zip(rows, moves, strict=True):
            lines[row] += str(move + 1)
        states, rows = states[~done], rows[~done]
    return lines


@pytest.mark.parametrize(
    "text",
    [
        '{"moves": "1212121"}\n{"moves": "44", "result": "0-1"}\n{"moves": [4, 5], "result": "*"}',
        "moves;Result\r\n1212121;\r\n44;0-1\r\n45;?\r\n",
        '[Event "a"]\n1. 1 2 2. 1 2 3. 1 2 4. 1 *\n[Result "0-1"]\n1. 4 4 0-1\n[Event "c"]\n4 5',
    ],
    ids=["jsonl", "csv", "pgn"],
)
def test_the_result_comes_from_the_rules_or_the_record_or_stays_unknown(text):
    assert read(text) == ([([0, 1, 0, 1, 0, 1, 0], 1), ([3, 3], -1), ([3, 4], None)], {})


def test_faulty_games_are_told_by_line_and_cost_no_others():
    games, faults = read("4455\n1111111\n12121212\n-\n4x9\n77\n")
    assert games == [([3, 3, 4, 4], None), ([6, 6], None)]
    assert [*faults] == [2, 3, 4, 5]
    assert "column 1 is full" in str(faults[2])
    assert "after the end" in str(faults[3])


def test_a_batch_gives_what_one_move_at_a_time_does():
    text, reader = "\n".join(random_games(40)), RecordReader(GAME)
    (together,) = reader.read(text, None)
    reader._is_batched = False
    (alone,) = reader.read(text, None)
    for ours, theirs in zip(together, alone, strict=True):
        assert np.array_equal(ours, theirs)


@pytest.mark.slow
def test_sgf_with_a_resignation_a_pass_a_foul_and_another_size():
    renju = zerodojo.make_game("renju")
    foul = ";B[gh];W[aa];B[ih];W[ac];B[hg];W[ae];B[hi];W[ag];B[hh]"
    games = ["RE[W+R];B[hh];W[hi];C[x]", ";B[hh];W[];B[hi]", foul, "SZ[9];B[aa]", ";B[hh];B[aa]"]
    found, faults = read("\n".join(f"(;GM[4]{game})" for game in games), renju)
    assert [(len(moves), result) for moves, result in found] == [(2, -1), (2, None), (8, -1)]
    assert found[0][0] == found[1][0]
    assert ("another size" in str(faults[4]), "moves twice" in str(faults[5])) == (True, True)


@pytest.mark.slow
def test_pgn_with_a_resignation_a_fen_and_a_faulty_game_trains_an_own_algorithm(cli):
    games = (
        '[Result "0-1"]\n\n1. e4 {best\nby test} e5 (1... c5) 2. Qh5 0-1\n',
        '[Result "*"]\n\n1. f3 e5 2. g4 Qh4# *\n',
        '[FEN "4k3/8/8/8/8/8/8/R3K3 b - - 0 1"]\n[Result "*"]\n\n1... Kd7 *\n',
        '[Result "1-0"]\n\n1. e5 1-0\n',
    )
    found, faults = read(text := "\n".join(games), zerodojo.make_game("chess"))
    assert [(len(moves), result) for moves, result in found] == [(3, -1), (4, -1), (1, None)]
    assert [*faults] == [15]
    Path("games.txt").write_text(text)
    own = f"algo={ROOT / 'tests' / 'toy_algorithms.py'}:Hindsight", "run.log_seconds=60"
    small = [one for one in ALONE if not one.startswith("net.")]
    for length in (["train", *small, *own, "game=chess"], ["resume", "run"]):
        status, _, err = cli(*length, "stop.steps=80")
        assert status == 0, err
    (_, first), (_, last) = zerodojo.Run("run").curves["loss/copy"]
    assert last < 0.5 * first
    assert zerodojo.analyze("chess", "e2e4", player="run", simulations=0).best == "e7e5"


@pytest.mark.slow
def test_gos_recorded_result_counts_over_the_stones_that_are_left():
    games = (
        "RE[W+3.5];B[ee];W[];B[]",
        ";B[ee];W[tt];B[tt]",
        "HA[2]AB[cc][gg]RE[B+R];W[ee]",
        ";B[ee]",
    )
    text = "\n".join(f"(;GM[1]SZ[9]{game})" for game in games)
    found, faults = read(text, zerodojo.make_game("go"))
    signs = sorted(((moves, result and int(np.sign(result))) for moves, result in found), key=str)
    assert signs == [([40, 81, 81], -1), ([40, 81, 81], 1), ([40], 1), ([40], None)]
    assert not faults


def test_a_saved_match_is_read_with_its_openings_and_its_symmetry(tmp_path):
    result = zerodojo.match("connect4", "random", "random", games=6, save=tmp_path / "a.jsonl")
    found, faults = read(tmp_path / "a.jsonl")
    moves = [[int(name) - 1 for name in (*one.opening, *one.moves)] for one in result.games]
    assert ([one for one, _ in found], faults) == (moves, {})
    line = {"zerodojo": 1, "game": "connect4", "start": "12", "symmetry": 1, "moves": ["4"]}
    (games,) = RecordReader(GAME).read(json.dumps(line), None)
    assert np.array_equal(games.finals[0], GAME.parse("764"))
    assert "its game is 'go'" in str(read(f"{json.dumps(line | {'game': 'go'})}\n44")[1][1])


@pytest.mark.slow
def test_dice_are_played_but_not_learnt():
    pig = zerodojo.make_game(ROOT / "examples" / "pig.py")
    position, rng = zerodojo.new_game(pig), np.random.default_rng(0)
    while not position.over:
        legal = None if position.chances else np.flatnonzero(pig.legal(position._state[None])[0])
        position = position.throw(rng) if legal is None else position._numbered(rng.choice(legal))
    chosen = [after._number for after in position.history[1:] if after._before.to_move >= 0]
    assert read(str(position), pig) == ([(chosen, position.points[0])], {})


@pytest.mark.parametrize("kind", [Trainer, KernelTrainer])
def test_an_unknown_result_teaches_no_value(kind):
    (games,) = RecordReader(GAME).read("1212121\n4455", None)
    trainer = kind(GAME, replace(JOB, net=NetSettings("sparse", 1, 16, 16)))
    positions = trainer.algo.to_positions(unsearched(GAME, *games))
    assert positions["value"][:7, 0].tolist() == [1, -1, 1, -1, 1, -1, 1]
    trainer.stage(positions, np.ones(11, np.float32))
    trainer.launch(1e-3, 0)
    policy, value, _ = trainer.collect()
    assert (policy.all(), value[:7].all(), value[7:].any()) == (True, True, False)


def test_each_pass_trains_on_every_position_once_however_small_the_replay(cli, monkeypatch):
    for module in (recorded, recorded_games):
        monkeypatch.setattr(module, "STEPS_AT_ONCE", 200)
    monkeypatch.setattr(feed, "CHUNK_POSITIONS", 600)
    lines, trained = random_games(220), []
    Path("games.txt").write_text("\n".join(["4444444", *lines]))
    stage, launch = Trainer.stage, KernelTrainer.launch

    def staging(trainer, positions, *rest):
        trainer.noted = [row.tobytes() for row in positions["state"]]
        stage(trainer, positions, *rest)

    monkeypatch.setattr(Trainer, "stage", staging)
    monkeypatch.setattr(
        KernelTrainer, "launch", lambda x, *a: (trained.extend(x.noted), launch(x, *a))
    )
    small = "replay.min_window=50", "replay.min_positions=100000", "replay.samples_per_position=0.1"
    status, _, err = cli("train", *ALONE, *small, "stop.steps=60")
    assert status == 0, err
    assert "games.txt, line 1: move 7: column 4 is full" in err
    assert "% of the recorded positions; resume it" in err
    assert "column 4 is full" in Path("run/records/faults.txt").read_text()
    Path("games.txt").unlink()
    status, out, err = cli("resume", "run", "stop.steps=100", "--json")
    assert (status, json_lines(out)[0]["episodes"]) == (0, 0), err

    index = json.loads(Path("run/records/index.json").read_text())
    assert (index["games"], index["positions"]) == (220, len("".join(lines)))
    assert (index["held_out_games"], index["faulty"]) == (11, 1)
    shards = (Path(f"run/records/{name}.safetensors").read_bytes() for name in index["shards"])
    episodes = Episodes.joined([*map(Episodes.from_bytes, shards)])
    assert episodes.lengths.tolist() == [len(lines[number - 1]) for number in episodes.ids]
    assert len(episodes.ids) == 209
    assert Counter(trained[: len(episodes.states)]) == Counter(map(bytes, episodes.states))
    assert len(episodes.states) > 4 * feed.CHUNK_POSITIONS


def test_the_records_are_learnt_and_then_self_play_begins(cli):
    Path("games.txt").write_text("1717171\n" * 100)
    status, _, err = cli("train", *ALONE, "stop.steps=150")
    assert status == 0, err
    losses = [
        row["validation/policy"]
        for row in zerodojo.Run("run").metrics
        if "validation/policy" in row
    ]
    assert losses[0] > 1.5 > 0.5 > losses[-1]
    status, out, err = cli(
        "resume", "run", "run.self_play=true", "run.record_passes=9", "stop.steps=80", "--json"
    )
    assert status == 0, err
    assert zerodojo.Run("run").curves["records/passes"][-1][1] == 9
    # The limiter owes nothing for the recorded steps, and lends nothing for them.
    assert 100 <= json_lines(out)[0]["positions"] < 2_000

    for name in ("a.jsonl", "a.npz"):
        zerodojo.Run("run").save_episodes(name)
        config = load_config(["game=connect4", f"run.from_records={name}"])
        found = Episodes.joined([*recorded_games._episodes_in(config, None)])
        played = [*zerodojo.Run("run").episodes()]
        assert np.array_equal(found.finals, [one.final for one in played])
        assert np.array_equal(
            found.states[found.lengths.cumsum() - found.lengths], [x.states[0] for x in played]
        )
        assert np.add.reduceat(found.rewards, found.lengths.cumsum() - found.lengths).tolist() == [
            one.returns[0].tolist() for one in played
        ]
    positions = AlphaZero(GAME).to_positions(found)
    policies = np.concatenate([one.policies for one in played])
    np.testing.assert_allclose(positions["policy_weights"][:, 0], policies.max(axis=1))

    shutil.rmtree("run/records")
    assert "is missing" in cli("resume", "run", "run.self_play=false").err


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (None, (), "games.txt is not a file"),
        (b"", (), "games.txt has no game of connect4 to train on"),
        (b"8899\n-\n", (), "to train on (line 1: '8899' is not"),
        (b"\x89PNG\r\n\x1a\n\0\0", (), "games.txt is not a text file"),
        (b"44\n", ("run.from_records=null",), "run.self_play=false needs games"),
        (b"44\n", ("run.from_records=games.npz",), "games.npz is damaged"),
    ],
)
def test_a_file_with_no_game_is_refused_before_the_run(refused, content, options, message):
    for name in ("games.txt", "games.npz") * (content is not None):
        Path(name).write_bytes(content)
    assert message in refused("train", *ALONE, *options)
    assert not Path("run").exists()


@pytest.mark.parametrize(("result", "labels"), [("B+73.5", 81), ("B+60.50", 0), ("W+R", 0)])
def test_a_go_record_teaches_ownership_only_if_it_is_counted_as_the_rules_do(result, labels):
    go, text = zerodojo.make_game("go"), f"(;GM[1]SZ[9]KM[7.5]RE[{result}];B[ee];W[];B[])"
    (games,) = RecordReader(go).read(text, pytest.fail)
    assert games.ended.all()
    assert np.isfinite(go.auxiliary(games.states[:1], games.finals)).sum() == labels
