"""A user's subclass of AlphaZero, in each of the learner's paths."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.support import ROOT, joined, play_episodes
from tests.torch_support import JOB, take_step
from zerodojo import make_game
from zerodojo.base.errors import InputError
from zerodojo.base.plugins import Plugin
from zerodojo.learner.kernel_trainer import KernelTrainer
from zerodojo.learner.nets.build import build_net, try_network
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.own_algorithm import OwnAlgorithm, trial_episodes, try_algorithm
from zerodojo.learner.replay.reader import read_batches
from zerodojo.learner.step_graph import RUNS_TO_RECORD
from zerodojo.learner.trainer import Trainer
from zerodojo.store.backend import StoreAddress
from zerodojo.store.episodes import FORCED
from zerodojo.store.store import Store

GAME, TABLE_NET = make_game("connect4"), NetSettings("sparse", 1, 16, 16)
EXAMPLE = Plugin.find("algorithm", str(ROOT / "examples" / "opponent_reply.py"))


def job_of(name, **changes):
    code = Plugin.find("algorithm", f"{ROOT / 'tests' / 'toy_algorithms.py'}:{name}")
    return replace(JOB, algo_code=code, **changes)


@pytest.fixture(scope="module")
def episodes():
    return joined(play_episodes(GAME, 30, forced_share=1.0))


@pytest.mark.parametrize("kind", [Trainer, KernelTrainer])
def test_a_further_loss_is_named_and_trained_with_its_params(kind, episodes):
    algo = replace(JOB.algo, params={"goal": -0.7})
    trainer = kind(GAME, job_of("Pulling", net=TABLE_NET, algo=algo))
    positions = trainer.algo.to_positions(episodes)[:64]
    losses = [take_step(trainer, positions, step).mean(axis=1) for step in range(40)]
    assert trainer.algo.loss_names == ("policy", "value", "auxiliary", "pull")
    assert losses[0][3] == pytest.approx(20 * 0.7**2, rel=0.4)
    assert losses[-1][3] < 0.1 * losses[0][3]


def test_the_built_in_losses_come_through_the_same_door(episodes):
    jobs = replace(JOB, net=TABLE_NET), job_of("Same", net=TABLE_NET)
    trainers = [KernelTrainer(GAME, job) for job in jobs]
    for step in range(3):
        native, own = (take_step(x, x.algo.to_positions(episodes)[:40], step) for x in trainers)
        np.testing.assert_allclose(own, native, atol=1e-3)


def test_targets_follow_the_symmetry_on_the_host_and_in_a_graph_on_the_device(episodes):
    job = job_of("Hindsight", net=NetSettings("mlp"))
    host, device = Trainer(GAME, job), Trainer(GAME, replace(job, builds_on_device=True))
    positions, rng = host.algo.to_positions(episodes), np.random.default_rng(0)
    for step in range(RUNS_TO_RECORD + 2):
        rows, symmetries = rng.integers(len(positions), size=16), rng.integers(2, size=16)
        batch = host.build(positions[rows], np.ones(16, np.float32), symmetries)
        moves, targets = episodes.moves[rows], batch["targets"]
        assert targets["move"].tolist() == np.where(symmetries, 6 - moves, moves).tolist()
        assert (targets["stones"] == batch["inputs"]["observations"][:, :2].sum(dim=1)).all()
        for trainer in (host, device):
            trainer.stage(positions[rows], np.ones(16, np.float32), symmetries)
            trainer.launch(1e-3, step)
        np.testing.assert_allclose(device.collect(), host.collect(), atol=5e-3, rtol=2e-2)
    assert (device.notices, device.graph.is_recorded) == ([], True)


def test_forced_moves_are_thinned_only_after_the_targets(episodes):
    algo = OwnAlgorithm(GAME, job_of("Hindsight", forced_share=0.25))
    store = Store(StoreAddress("sqlite", ":memory:", "test"))
    store.add_episodes(episodes)
    every, kept = (
        algo.to_positions(episodes),
        read_batches(store, algo.to_positions, 0)[0].positions,
    )
    assert every["target:left"][:, 0].tolist() == [
        left for length in episodes.lengths for left in range(length, 0, -1)
    ]
    forced = episodes.kinds == FORCED
    assert kept.tobytes() == every[~every["left_out"]].tobytes()
    assert not every["left_out"][~forced].any()
    assert 0.6 < every["left_out"][forced].mean() < 0.9


def test_logits_are_by_move_even_where_the_network_lists_moves(episodes):
    net, found = build_net(GAME, TABLE_NET), []
    algo = OwnAlgorithm(GAME, job_of("Hindsight"))
    positions = algo.to_positions(episodes)
    for net.lists_moves in (False, True):
        arrays = algo.prepare(net, positions) | {"sample": {"weight": np.ones(len(positions))}}
        batch = {name: {k: torch.tensor(x) for k, x in one.items()} for name, one in arrays.items()}
        outputs = build_net(GAME, TABLE_NET)(batch["inputs"])
        if net.lists_moves:
            assert not batch["lists"]["legal"].all()
            outputs = outputs._replace(logits=outputs.logits.gather(1, batch["lists"]["moves"]))
        found.append(algo.weighted(outputs, batch)[0])
    torch.testing.assert_close(*found)


def test_the_example_learns_the_reply_from_a_networks_own_output(tmp_path, episodes):
    (tmp_path / "net.py").write_text(
        "from tests.toy_networks import Plain, nn\n"
        "class Replying(Plain):\n"
        "    def __init__(self, game):\n"
        "        super().__init__(game)\n"
        "        self.reply = nn.LazyLinear(game.actions)\n"
        "    def forward(self, x):\n"
        "        logits, values = super().forward(x)\n"
        "        return dict(logits=logits, values=values, reply=self.reply(x.flatten(1)))\n"
    )
    code, net = Plugin.find("network", f"{tmp_path}/net.py"), NetSettings("own")
    try_network(GAME, net, code, has_algo=True)
    trainer = Trainer(GAME, replace(JOB, net=net, net_code=code, algo_code=EXAMPLE))
    positions = trainer.algo.to_positions(episodes)[:32]
    replies = [take_step(trainer, positions, step)[3].mean() for step in range(60)]
    assert 0 <= replies[-1] < 0.5 * replies[0]


@pytest.mark.slow
def test_a_game_with_hidden_cards_gives_one_row_for_each_position():
    game = make_game(ROOT / "examples" / "tricks.py")
    trainer = Trainer(game, job_of("Pulling", net=NetSettings("mlp")))
    positions = trainer.algo.to_positions(trial_episodes(game))
    assert take_step(trainer, positions, 0).shape == (4, len(positions))


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("losses(self, o, b): return {'a': o.values.mean()}", r"loss a must .* \(37,\), not \(\)"),
        ("losses(self, o, b): return {'a': o.values}", r"loss a must .* not \(37, 2\)"),
        ("losses(self, o, b): return o.values[:, 0]", "losses must give a dict"),
        ("losses(self, o, b): return {'a/b': o.values[:, 0]}", "losses gives the name 'a/b'"),
        ("losses(self, o, b): return {'a': o.extra['reply']}", "KeyError: 'reply'"),
        ("losses(self, o, b): return {'a': o.values[:, 0].detach()}", "none of the losses has"),
        ("losses(self, o, b): return {'a': o.values[:, 0] / 0}", "the loss a is not finite"),
        ("losses(self, o, b): return {'a': (0 * o.values[:, 0]).sqrt()}", "the gradient of"),
        ("losses(self, o): return {}", r"losses must take \(self, outputs, batch\)"),
        ("targets(self, e): return {'a': e.moves[1:]}", "the target a must .* a row for each"),
        ("targets(self, e): return {'a': e.moves * 0 + e.moves[1]}", "IndexError"),
        ("targets(self, e): return {'a': e.values}", "the target a is not finite"),
        ("targets(self, e): return {'a': e.moves} if e.ended else {}", "a step's targets were"),
        ("prepare(self, net, positions): return {}", "prepare is zerodojo's"),
    ],
)
def test_a_fault_is_told_by_its_file_and_line(tmp_path, method, message):
    (file := tmp_path / "bad.py").write_text(
        f"import zerodojo\nclass Bad(zerodojo.AlphaZero):\n    def {method}\n"
    )
    job = replace(JOB, net=NetSettings("mlp"), algo_code=Plugin.find("algorithm", str(file)))
    with pytest.raises(InputError, match=rf"bad\.py, line 3: .*{message}"):
        try_algorithm(GAME, job)
