"""Hydra's own options, the user's config files, and sweeps."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from textwrap import dedent

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import zerodojo
from tests.runs import SMALL, swept_runs
from tests.support import ROOT, json_lines
from zerodojo.run.config.loading import load_config
from zerodojo.run.config.overrides import as_override, parse_override

QUICK = (*SMALL, "cluster=inline", "replay.backend=sqlite", "stop.steps=2")
ROW = ROOT / "examples" / "in_a_row"
WIDE = """
    # @package _global_
    defaults:
      - override /game: connect4
      - override /search: puct
    net: {width: 48, head_width: "${net.width}"}
    evaluation: {opponents: [random]}
"""


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(dedent(text).lstrip(), encoding="utf-8")


@pytest.fixture
def shown(cli):
    def run(*arguments):
        status, out, err = cli("train", "--cfg", "job", *arguments)
        assert status == 0, err
        return yaml.safe_load(out)

    return run


def test_cfg_prints_what_a_run_would_save_and_writes_nothing(shown, cli, tmp_path):
    config = shown("game=sudoku", "curriculum.top_level=hard", "replay.url=redis://:s3cr@a:1")
    assert (config["net"]["kind"], config["curriculum"]["top_level"]) == ("constraint", 3)
    assert "s3cr" not in str(config)
    assert "s3cr" not in cli("train", "--cfg=all", "game=renju", "replay.url=redis://:s3cr@a:1").out
    assert shown("game=connect4", "net=conv", "-p", "net")["kind"] == "conv"
    assert shown()["game"]["name"] == "???"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("place", ["experiment", "conf/experiment", "mine/experiment"])
@pytest.mark.slow
def test_an_experiment_equals_its_overrides_and_the_command_line_wins(shown, place):
    write(f"{place}/wide.yaml", WIDE)
    options = ["--config-dir", "mine"] * place.startswith("mine") + ["+experiment=wide"]
    typed = "net.width=48", "net.head_width=48", "evaluation.opponents=[random]"
    assert shown(*options) == shown("game=connect4", "search=puct", *typed)
    changed = f"game={ROW}", "net=conv", "search=gumbel"
    assert shown(*options, *changed) == shown(*changed, *typed)
    assert shown(*options, "net.width=16")["net"]["head_width"] == 16


def test_a_file_as_windows_saves_it_reads_like_a_clean_one(shown):
    write("experiment/wide.yaml", WIDE)
    clean = Path("experiment/wide.yaml").read_text()
    Path("experiment/saved.yaml").write_text(clean, encoding="utf-8-sig", newline="\r\n")
    assert shown("+experiment=saved") == shown("+experiment=wide")


@pytest.mark.parametrize(
    "naming",
    [f"defaults: [{{override /game: {ROW}}}]", f"game: {{source: {ROW}}}", f"game: {ROW}"],
)
def test_an_experiment_can_name_an_own_game(shown, naming):
    write("experiment/own.yaml", f"# @package _global_\n{naming}\nseed: 3")
    rows = "game.params.rows=5"
    assert shown("+experiment=own", rows) == shown(f"game={ROW}", "seed=3", rows)


def test_the_users_files_win_over_packaged_ones_and_may_extend_them(shown):
    write("mine/search/puct.yaml", "simulations: 77")
    write("mine/net/deep.yaml", "defaults: [conv, _self_]\nblocks: 9")
    config = shown("-cd", "mine", "game=connect4", "search=puct", "net=deep")
    assert config == shown("game=connect4", "search.simulations=77", "net=conv", "net.blocks=9")
    write("mine/config.yaml", "defaults: [zerodojo, {override game: renju}, _self_]\nseed: 5")
    assert shown("-cd", "mine") == shown("game=renju", "seed=5")
    far = f"hydra.searchpath=[file://{Path('mine').resolve()}]"
    assert shown(far, "game=connect4", "net=deep")["net"]["blocks"] == 9


@pytest.mark.parametrize(
    "start", ["", "defaults: [config, _self_]", "defaults: [{game: gomoku}, _self_]"]
)
@pytest.mark.slow
def test_a_primary_config_of_ones_own(shown, start):
    write("conf/base.yaml", f"{start}\nstop: {{minutes: .inf}}")
    typed = "game=renju", "search=puct"
    assert shown("--config-name", "base", *typed) == shown(*typed, "stop.minutes=inf")


def test_a_runs_own_config_is_a_primary_config(shown, cli):
    assert cli("train", *QUICK, "run.dir=first").status == 0
    saved = yaml.safe_load(Path("first/config.yaml").read_text())
    assert shown("--config-dir=first", "run.dir=first") == saved


def test_info_shows_the_users_files(start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("conf/experiment/wide.yaml", WIDE)
    out = start("train", "--info", "+experiment=wide").finish().out
    for part in (str(tmp_path / "conf"), "experiment/wide", "game/connect4", "width: 48"):
        assert part in out


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        ("net: {widht: 3}", (), "did you mean net.width"),
        ("net: {width: many}", (), "net.width"),
        ("stop: 3", (), "as in stop.minutes"),
        ("hydra: {sweeper: 3}", (), "composing config: "),
        ("net: [", (), "bad.yaml, line 2"),
        ("defaults: [{override /search: pcut}]", (), "choose from gumbel, puct"),
        ("seed: 1", ("+experiment=absent",), "choose from bad"),
        ("seed: 1", ("--config-dir=absent",), "absent is not a folder"),
        ("seed: 1", ("--config-name=absent",), "absent"),
        ("seed: 1", ("--cfg=some",), "job, hydra, all"),
        ("seed: 1", ("--info=some",), "searchpath"),
        ("seed: 1", ("--cfg=job", "--package=nte"), "'nte'"),
        ("seed: 1", ("seed=1,2",), "add -m"),
        ("seed: 1", ("-m", "seed=interval(1,2)"), "needs a sweeper"),
        ("seed: 1", ("-m", "hydra.launcher.n_jobs=2"), "cluster=attach"),
        ("seed: 1", ("--net.widht=3",), "did you mean net.width"),
    ],
)
def test_a_fault_is_one_line(refused, text, arguments, cause, tmp_path):
    write("experiment/bad.yaml", f"# @package _global_\n{text}")
    assert cause in refused("train", "game=connect4", "+experiment=bad", *arguments)
    assert [path.name for path in tmp_path.iterdir()] == ["experiment"]


def test_an_experiment_needs_its_folder_but_no_package_line(refused, shown):
    assert "--config-dir" in refused("train", "game=connect4", "+experiment=wide")
    write("experiment/wide.yaml", "seed: 3")
    write("learner/slow.yaml", "learning_rate: 1e-5")
    config = shown("game=connect4", "+experiment=wide", "+learner=slow")
    assert (config["seed"], config["learner"]["learning_rate"]) == (3, 1e-5)


TEXT = st.text(st.characters(min_codepoint=32, max_codepoint=0x2FF, exclude_characters="$"))
# Torch may have set this process to flush subnormals to zero.
NUMBER = st.floats(allow_nan=False, allow_subnormal=False)
PLAIN = st.none() | st.booleans() | st.integers() | NUMBER | TEXT


@given(PLAIN | st.lists(PLAIN, max_size=3))
def test_any_plain_value_survives_as_an_override(value):
    assert parse_override(as_override("game.params.x", value)).value() == value


def test_a_glob_and_values_with_colons_are_swept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs = swept_runs(["game=connect4", "search=glob(*)"])
    assert [load_config(run).search.kind for run in runs] == ["gumbel", "puct"]
    runs = swept_runs(["game=openspiel:tic_tac_toe,'openspiel:hex(board_size=4)'"])
    assert [load_config(run).game.name for run in runs] == ["tic_tac_toe", "hex(board_size=4)"]
    runs = swept_runs([f"game={ROOT}/examples/pig.py:Pig,connect4"])
    assert [load_config(run).game.name for run in runs] == ["pig", "connect4"]
    for seed in (1, 2):
        write(f"experiment/e{seed}.yaml", f"# @package _global_\nseed: {seed}")
    runs = swept_runs(["game=connect4", "+experiment=glob(*)"])
    assert [load_config(run).seed for run in runs] == [1, 2]


@pytest.mark.slow
def test_an_experiment_file_sweeps_and_names_its_runs_by_what_differs(cli, tmp_path):
    text = """
        # @package _global_
        hydra:
          mode: MULTIRUN
          sweep: {dir: all}
          sweeper: {params: {seed: "1,2", net.blocks: "2,3"}}
    """
    write("experiment/grid.yaml", text)
    status, out, err = cli("train", "+experiment=grid", *QUICK, "search=puct,gumbel", "--json")
    assert status == 0, err
    assert [one["run_dir"] for one in json_lines(out)] == [f"all/{n}" for n in range(4)]
    config = zerodojo.Run("all/3").config
    assert (config["seed"], config["net"]["blocks"], config["search"]["kind"]) == (2, 1, "gumbel")
    assert (config["wandb"]["name"], config["wandb"]["group"]) == ("seed=2 search=gumbel", "all")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["all", "experiment"]


@pytest.mark.slow
def test_optuna_maximises_the_final_strength(cli):
    sweep = "hydra/sweeper=optuna", "hydra.sweeper.n_trials=3", "hydra.sweeper.sampler.seed=1"
    space = "learner.learning_rate=tag(log,interval(1e-4,1e-1))", "seed=range(100)"
    tests = "evaluation.final_games=40", "evaluation.opponents=[random]", "evaluation.simulations=0"
    status, out, err = cli("train", "-m", *QUICK, *sweep, *space, *tests, "run.dir=a b", "--json")
    assert status == 0, err
    summaries = json_lines(out)
    scores = [one["strength"]["after"]["vs_random"]["score"] for one in summaries]
    assert [one["objective"] for one in summaries] == scores
    assert len(set(scores)) > 1
    best = yaml.safe_load(Path("a b/optimization_results.yaml").read_text())
    config = zerodojo.Run(f"a b/{scores.index(max(scores))}").config
    assert best["best_value"] == max(scores)
    assert best["best_params"]["learner.learning_rate"] == config["learner"]["learning_rate"]


SEARCH = "train", "-m", *QUICK, "hydra/sweeper=optuna", "run.objective=steps"


@pytest.mark.slow
def test_a_search_goes_on_after_failed_runs_and_keeps_them_in_its_storage(cli):
    storage = "hydra.sweeper.storage=sqlite:///study.db", "hydra.sweeper.study_name=a"
    # A run of the second width is refused, and one with the second time ends before its first step.
    space = "net.width=choice(16,-1)", "stop.minutes=choice(9,0.001)", "seed=range(100)"
    trials = "hydra.sweeper.n_trials=6", "hydra.sweeper.sampler.seed=1", "hydra.sweeper.n_jobs=1"
    sizes = "replay.min_positions=3000", "replay.min_window=5000"
    status, _, err = cli(*SEARCH, *storage, *space, *trials, *sizes, "run.dir=all")
    assert status == 0, err
    assert "net.width" in err and "before its first training step" in err
    with closing(sqlite3.connect("study.db")) as study:
        states = [state for (state,) in study.execute("SELECT state FROM trials")]
    assert (len(states), set(states)) == (6, {"COMPLETE", "FAIL"})
    best = yaml.safe_load(Path("all/optimization_results.yaml").read_text())["best_params"]
    assert (best["net.width"], best["stop.minutes"]) == (16, 9)


@pytest.mark.slow
def test_a_search_with_no_result_or_no_storage_says_so(cli, refused):
    never = "stop.minutes=0.001", "replay.min_positions=5000", "replay.min_window=5000"
    status, _, err = cli(
        *SEARCH,
        *never,
        "seed=range(9)",
        "hydra.sweeper.n_trials=2",
        "hydra.sweeper.n_jobs=1",
        "hydra.sweeper.storage=sqlite:///a.db",
    )
    assert (status, err.splitlines()[-1]) == (1, "error: every run of the search has failed")
    assert err.count("the sweep goes on") == 2
    for url in ("nonsense", "sqlite:///no/such/folder.db", "postgresql://me:QQ@127.0.0.1:1/a"):
        message = refused(*SEARCH, "seed=range(9)", f"hydra.sweeper.storage='{url}'")
        assert "hydra.sweeper.storage" in message and "QQ" not in message


def test_a_failed_run_does_not_end_its_sweep(cli):
    status, _, err = cli("train", "-m", *QUICK, "stop.minutes=0.001,9", "run.dir=all",
                         "replay.min_positions=5000", "replay.min_window=5000")  # fmt: skip
    assert (status, "the sweep goes on" in err) == (1, True), err
    assert [zerodojo.Run(f"all/{n}").status for n in range(2)] == ["failed", "finished"]


@pytest.mark.slow
def test_a_sweep_shares_a_cluster_and_one_stop_ends_all_its_runs(attach, cli, tmp_path):
    sweep = attach("all", "-m", "seed=1,2,3", "hydra.launcher.n_jobs=2", "stop.minutes=9")
    paths = [tmp_path / "all" / name / "summary.json" for name in "01"]

    def both_train():
        return all(one.exists() and json.loads(one.read_text())["steps"] for one in paths)

    sweep.wait_until(both_train, "two runs at once")
    assert [zerodojo.Run(one.parent).status for one in paths] == ["running"] * 2
    assert cli("stop", "all").status == 0
    assert sweep.finish().out.count("Interrupted after") == 2
    assert "[1] Training connect4" in sweep.err
    assert not (tmp_path / "all/2").exists()
    assert "redis://" not in (tmp_path / "all/multirun.yaml").read_text()


@pytest.mark.slow
def test_runs_side_by_side_give_the_sweeper_their_results(start, tmp_path):
    sweep = "hydra/sweeper=optuna", "hydra.sweeper.n_trials=3", "hydra.launcher.n_jobs=2"
    options = "net.width=range(8,32)", "run.objective=loss/value", "run.dir=all", "--json"
    found = json_lines(start("train", "-m", *QUICK, *sweep, *options).finish().out)
    best = yaml.safe_load((tmp_path / "all/optimization_results.yaml").read_text())
    assert (len(found), best["best_value"]) == (3, min(one["objective"] for one in found))


APP = """
    import dataclasses, hydra, zerodojo
    from hydra.core.config_store import ConfigStore
    from hydra.core.hydra_config import HydraConfig

    @dataclasses.dataclass
    class Mine:
        size: int = 3

    ConfigStore.instance().store("config", Mine)
    ConfigStore.instance().store("sudoku", Mine, group="game")

    @hydra.main(version_base=None, config_name="config")
    def main(config):
        assert zerodojo.make_curriculum("sudoku", ["curriculum.start_level=2"]).level == 2
        try:
            zerodojo.train("sudoku", "seed=-1")
        except zerodojo.InputError as error:
            print(error, HydraConfig.get().job.name, hydra.compose("config").size, config.size)

    main()
"""


def test_the_api_works_inside_the_users_own_hydra_app(tmp_path):
    write(tmp_path / "app.py", APP)
    command = [sys.executable, "app.py", "-m", "size=4,5"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    lines = [line for line in done.stdout.splitlines() if line.startswith("seed must be")]
    assert [line[-7:] for line in lines] == ["app 3 4", "app 3 5"], done.stderr
