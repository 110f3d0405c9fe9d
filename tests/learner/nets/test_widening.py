from dataclasses import replace

import numpy as np
import pytest

from tests.scatter import Scatter
from tests.support import joined, play_episodes, random_states
from tests.torch_support import JOB, take_step
from zerodojo import make_game
from zerodojo.actors.inference.chooser import exact_backend
from zerodojo.learner.checkpoint import Checkpoint, Counters
from zerodojo.learner.loop import Learner
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.settings import Duration
from zerodojo.learner.trainer import Trainer

GAME = make_game("connect4")
GROWING = replace(
    JOB, net=NetSettings(blocks=1, width=24), learner=replace(JOB.learner, half_width_steps=3)
)


@pytest.fixture(scope="module")
def episodes():
    return joined(play_episodes(GAME))


def train(trainer, episodes, steps=range(4)):
    for step in steps:
        take_step(trainer, trainer.algo.to_positions(episodes)[:32], step)
    return Checkpoint.from_bytes(trainer.checkpoint(Counters()).to_bytes())


def outputs(checkpoint):
    states = random_states(GAME, 16, seed=0)
    return np.hstack(exact_backend(GAME, checkpoint.model())(GAME.observe(states)))


@pytest.mark.parametrize("max_pooling", [False, True])
def test_widening_changes_no_output_and_the_new_channels_then_learn(episodes, max_pooling):
    net = replace(GROWING.net, max_pooling=max_pooling)
    trainer = Trainer(GAME, replace(GROWING, net=net))
    narrow = train(trainer, episodes)
    assert (trainer.net_settings.width, narrow.net) == (16, net)
    own = replace(narrow, net=trainer.net_settings, average=trainer.average_weights())
    np.testing.assert_allclose(outputs(narrow), outputs(own), atol=1e-5)

    trainer.widen()
    np.testing.assert_allclose(outputs(train(trainer, episodes, ())), outputs(own), atol=1e-5)
    weights = train(trainer, episodes).weights
    assert weights["local.weight"][:, 16:].any()
    assert weights["blocks.0.second.weight"][16:].any()


def test_an_extra_move_learns_and_keeps_its_logit_through_widening():
    game = Scatter(planes=1, extra=1)
    trainer, episodes = Trainer(game, GROWING), joined(play_episodes(game))
    checkpoints = [train(trainer, episodes, ()), train(trainer, episodes)]
    trainer.widen()
    checkpoints.append(train(trainer, episodes, ()))
    seen = game.observe(random_states(game, 8))
    first, narrow, wide = (exact_backend(game, one.model())(seen)[0][:, 36] for one in checkpoints)
    assert np.abs(narrow - first).max() > 1e-3
    np.testing.assert_allclose(wide, narrow, atol=1e-5)


@pytest.mark.parametrize("half_width_steps", [0, 3])
@pytest.mark.parametrize("is_narrow", [False, True])
def test_a_checkpoint_brings_back_its_own_width(episodes, is_narrow, half_width_steps):
    first = Trainer(GAME, GROWING)
    if not is_narrow:
        first.widen()
    settings = replace(JOB.learner, half_width_steps=half_width_steps)
    second = Trainer(GAME, replace(GROWING, learner=settings))
    second.restore(train(first, episodes))
    assert second.is_narrow == is_narrow
    one, other = (train(trainer, episodes, range(4, 6)) for trainer in (first, second))
    np.testing.assert_array_equal(outputs(one), outputs(other))


def test_the_actors_get_the_narrow_network_until_it_has_grown(episodes, store):
    store.add_episodes(episodes)
    learner = Learner(GAME, GROWING, store)
    assert StoredModel.from_bytes(store.get_weights()[1]).net.width == 16
    assert Checkpoint.from_bytes(store.get_checkpoint()).net.width == 24
    learner.run()
    assert StoredModel.from_bytes(store.get_weights()[1]).net.width == 24
    notices = [event["text"] for event in store.take_events() if event["kind"] == "notice"]
    assert notices == ["At step 3 the network grew to its full width."]


def test_a_short_run_grows_to_its_full_width_after_a_third_of_its_steps(episodes, store):
    store.add_episodes(episodes)
    settings = replace(GROWING.learner, half_width_steps=4000)
    Learner(GAME, replace(GROWING, learner=settings, duration=Duration(12, None)), store).run()
    notices = [event["text"] for event in store.take_events() if event["kind"] == "notice"]
    assert notices == ["At step 4 the network grew to its full width."]
