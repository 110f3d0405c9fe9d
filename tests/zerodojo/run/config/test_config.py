from dataclasses import asdict

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.runs import swept_runs
from tests.support import ROOT
from tests.toy_games import DoubleNim
from zerodojo import InputError, make_game
from zerodojo.games.registry import game_names
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.run.config.experiment import Experiment
from zerodojo.run.config.loading import load_config, load_saved_config
from zerodojo.run.config.overrides import flatten
from zerodojo.run.config.presets import default_net, network_name, preset_names
from zerodojo.run.config.stored import public_config

ROW = ROOT / "examples" / "in_a_row"


OWN_GAMES = ROW, ROOT / "examples" / "pig.py", ROOT / "tests" / "released" / "games" / "queens.py"


def changes(before, after):
    old, new = (flatten(asdict(load_config(lines.split()))) for lines in (before, after))
    return {key for key in new if old.get(key) != new[key]}


@pytest.mark.parametrize("name", game_names())
def test_each_game_has_a_tuned_file(name):
    assert load_config([f"game={name}"]).game.name == name


@pytest.mark.parametrize(
    "game",
    [*(name for name in preset_names("game") if name != "openspiel"), *OWN_GAMES, "openspiel:pig"],
    ids=lambda game: str(game)[-17:],
)
def test_naming_the_defaults_changes_nothing(game):
    config = load_config([f"game={game}"])
    defaults = {
        "net": network_name(config.net),
        "search": config.search.kind,
        "mode": "hybrid" if config.search.follow_forced else "pure",
        "algo": config.algo.kind,
        "reward": "shaped" if config.reward.shaped else "outcome",
        "curriculum": config.curriculum.mode,
        "replay": "prioritized" if config.replay.alpha else "uniform",
        "cluster": config.cluster.kind,
    }
    assert load_config([f"game={game}", *(f"{x}={y}" for x, y in defaults.items())]) == config
    assert load_config([f"game={game}", f"net.kind={config.net.kind}"]) == config


@pytest.mark.parametrize(
    ("game", "net"),
    [
        *(("sudoku", net) for net in ("constraint", "conv")),
        *(("connect4", net) for net in ("conv", "mlp", ROOT / "examples" / "transformer.py")),
        ("renju_conv inference.backend=auto", "sparse"),
    ],
    ids=lambda name: str(name)[-14:],
)
def test_another_network_changes_only_itself_and_how_it_is_trained(game, net):
    changed = changes(f"game={game}", f"game={game} net={net}")
    others = {key for key in changed if not key.startswith("net.")}
    assert others < changed
    assert others <= {
        "learner.learning_rate",
        "learner.batch_size",
        "actors.games",
        "replay.augment",
    }


def test_another_network_keeps_the_batches_of_a_gpu_preset():
    changed = changes("game=connect4_gpu", "game=connect4_gpu net=mlp")
    assert {key for key in changed if not key.startswith("net.")} == {"learner.learning_rate"}


@pytest.mark.parametrize(
    "preset",
    [
        f"{p.parent.name}={p.stem}"
        for p in sorted(ROOT.glob("conf/*/*.yaml"))
        if p.parent.name != "game"
    ],
)
def test_every_preset_loads(preset):
    config = load_config(["game=sudoku", "algo=dqn", preset, "replay.url=redis://127.0.0.1:1"])
    assert config.game.name == "sudoku"


def test_rummikubs_networks_have_presets_that_a_glob_leaves_out():
    tiles = load_config(["game=rummikub", "net=tiles"])
    assert (tiles.net.kind, tiles.search.cheap_simulations) == ("tiles", 16)
    assert changes("game=rummikub", "game=rummikub net=afterstates") == set()
    runs = swept_runs(["game=sudoku", "algo=dqn", "net=glob(*)"])
    assert runs
    assert not {"net=tiles", "net=afterstates"} & {one for run in runs for one in run}


def test_an_override_beats_a_preset_and_a_preset_beats_the_games_file():
    config = load_config(["game=sudoku", "net.width=24", "net=conv"])
    assert (config.net.kind, config.net.width) == ("conv", 24)


@pytest.mark.parametrize("path", ["my runs/é (1)", "a=b,c", "it's", "back\\slash\\", "2026"])
def test_a_folder_may_have_any_name(path):
    assert load_config(["game=sudoku", f"run.dir={path}"]).run.dir == path


def test_a_sweep_is_every_combination():
    runs = swept_runs(["game=sudoku,connect4", "seed=range(3)", "stop.steps=5"])
    found = {(config.game.name, config.seed) for config in map(load_config, runs)}
    assert found == {(game, seed) for game in ("sudoku", "connect4") for seed in range(3)}
    with pytest.raises(InputError, match="1,000 runs"):
        swept_runs(["game=sudoku", "seed=range(1000000000)"])


def test_a_shown_config_has_no_password():
    for url in ("redis://:s3cr@t@127.0.0.1:1/0", "unix:///socket?password=s3cr"):
        assert "s3cr" not in str(public_config(load_config(["game=sudoku", f"replay.url={url}"])))


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("game=shogi", "unknown game 'shogi'"),
        ("stop.minuets=1", "did you mean stop.minutes"),
        ("+typo=1", "unknown key 'typo'"),
        ("~seed", "seed cannot be deleted"),
        ("seed", "not an override"),
        ("seed=1,2", "add -m"),
        ("seed=abc", "seed"),
        ("seed=-1", "seed must be"),
        ("stop.minutes=-1", "stop.minutes must be"),
        ("stop.minutes=nan", "stop.minutes must be"),
        ("stop.steps=0", "stop.steps must be"),
        ("learner.batch_size=0", "learner.batch_size must be"),
        ("learner.batch_size=null", "learner.batch_size"),
        ("search.simulations=1.5", "search.simulations"),
        ("cluster=cloud", "unknown cluster 'cloud'"),
        ("cluster=attach", "needs replay.url"),
        ("replay.backend=mongo", "replay.backend must be one of"),
        ("replay.url=localhost", "must start with redis://"),
        ("wandb.mode=loud", "wandb.mode must be one of"),
        ("net=constraint", "needs an exact-cover puzzle"),
        ("curriculum.start_level=9", "curriculum.start_level must be"),
        ("curriculum.top_level=hard", "curriculum.top_level must be"),
        ("game.size=9", "cannot be set"),
        ("reward=shaped", "for puzzles"),
        ("net=table", "needs an exact-cover puzzle"),
        ("learner.workers=2", "needs Ray"),
        ("run.from_model=absent", "No such file"),
        ("replay.max_mb=1e9", "replay.max_mb"),
        ("learner.threads=256", "the cluster has"),
        ("run.dir=/dev/null/run", "run.dir"),
    ],
)
def test_a_bad_override_is_refused_before_anything_is_written(refused, tmp_path, override, cause):
    assert cause in refused("train", "game=connect4", "cluster=inline", override)
    assert not list(tmp_path.iterdir())


def test_a_game_must_be_named(refused):
    assert "game=sudoku" in refused("train")


@settings(max_examples=25)
@given(
    st.sampled_from(
        ["seed", "stop.minutes", "net", "evaluation.opponents", "run.dir", "wandb.group"]
    ),
    st.text() | st.text("${}[]:,.01a'\\?"),
)
def test_any_value_is_taken_or_refused_in_one_line(key, value):
    try:
        assert load_config(["game=connect4", f"{key}={value}"]).game.name == "connect4"
    except InputError as error:
        assert "\n" not in str(error)


def test_every_key_is_documented():
    pages = "".join(path.read_text() for path in ROOT.glob("docs/*.md"))
    config = public_config(load_config(["game=sudoku"]))
    keys = [
        f"{part}.{key}" for part in config if isinstance(config[part], dict) for key in config[part]
    ]
    assert [key for key in keys if f"`{key}" not in pages] == []


@pytest.mark.parametrize("name", game_names())
def test_each_game_has_a_larger_preset_for_a_gpu(name):
    plain, gpu = (load_config([f"game={name}{suffix}"]) for suffix in ("", "_gpu"))
    assert (gpu.game, gpu.learner.device) == (plain.game, "cuda")
    assert gpu.net.kind == plain.net.kind.replace("sparse", "conv")
    assert gpu.net.width > plain.net.width


@pytest.mark.parametrize(
    ("overrides", "fix"),
    [
        ("game=renju net.planes=4", "net=conv"),
        ("game=connect4 inference.backend=onnx-int8", "net=conv"),
        ("game=connect4 learner.half_width_steps=100", "net=conv"),
        ("game=gomoku net.dense_activation=elu", "net=conv"),
        (f"game={ROW} net.max_pooling=true", "net=conv"),
        (f"game={ROW}(rows=19,columns=19) net.width=256", "net=conv"),
        ("game=sudoku net.attention_heads=2", "net=constraint"),
        ("game=connect4_conv learner.table_rate_factor=2 inference.backend=auto", "net=sparse"),
    ],
    ids=lambda text: text[-30:],
)
def test_what_the_network_lacks_is_refused_with_a_fix_that_works(overrides, fix):
    with pytest.raises(InputError, match=f"{fix}$"):
        load_config(overrides.split())
    assert f"net={network_name(load_config([*overrides.split(), fix]).net)}" == fix


def test_a_stored_config_may_have_keys_that_its_network_lacks(tmp_path):
    stored = public_config(load_config(["game=connect4", "net=mlp"]))
    stored["net"]["head_width"], stored["learner"]["half_width_steps"] = 16, 8000
    (path := tmp_path / "config.yaml").write_text(yaml.safe_dump(stored))
    assert load_saved_config(path, ["net=mlp", "game=connect4"], None).net.head_width == 16
    assert load_config(Experiment([], tmp_path).plain()).net.kind == "mlp"
    with pytest.raises(InputError, match=r"net=mlp has no learner\.half_width_steps"):
        load_saved_config(path, ["learner.half_width_steps=5"], None)


def test_a_game_too_large_for_a_table_has_conv_as_its_default():
    huge = type("Huge", (DoubleNim,), {"observation_shape": (3, 40, 40)})()
    assert default_net(huge) == NetSettings("conv")


def test_a_cluster_node_supplies_defaults_that_an_override_beats(monkeypatch, tmp_path):
    (tmp_path / "url").write_text("redis://127.0.0.1:1\n")
    monkeypatch.setenv("ZERODOJO_CLUSTER", "attach")
    monkeypatch.setenv("ZERODOJO_REPLAY_URL_FILE", str(tmp_path / "url"))
    default, own = (load_config(["game=sudoku", *more]) for more in ([], ["cluster=inline"]))
    assert (default.cluster.kind, default.replay.url) == ("attach", "redis://127.0.0.1:1")
    assert (own.cluster.kind, own.replay.url) == ("inline", None)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seed=-1", "seed must be between 0 and 4,294,967,295, not -1"),
        ("search.c_puct=inf", "search.c_puct must be at least 0, not inf"),
        ("algo.epsilon_floor=nan", "algo.epsilon_floor must be between 0 and 1, not nan"),
        ("stop.steps=0", "stop.steps must be at least 1, not 0"),
        ("learner.device=tpu", "learner.device must be one of auto, cpu, cuda, not 'tpu'"),
        ("actors.lanes=9", "actors.lanes must be between 1 and 8, not 9"),
    ],
)
def test_a_value_outside_its_bounds_is_told_with_them(override, message):
    with pytest.raises(InputError) as refusal:
        load_config(["game=connect4", override])
    assert str(refusal.value) == message


@pytest.mark.parametrize("damage", [{"width": "32"}, {"blocks": 2.5}, {"planes": []}])
def test_a_stored_setting_of_the_wrong_type_is_refused(damage):
    with pytest.raises(InputError, match=rf"^net\.{next(iter(damage))} must be"):
        NetSettings(**damage).check(make_game("connect4"))


@pytest.mark.parametrize("name", ["connect4", "renju", "gomoku"])
def test_a_preset_has_the_tuning_for_the_convolutional_network(name):
    table, conv = load_config([f"game={name}"]), load_config([f"game={name}_conv"])
    assert (table.net.kind, conv.net.kind, conv.game.name) == ("sparse", "conv", name)
    assert conv.learner.batch_size < table.learner.batch_size
