"""The docs' Python runs, their commands and keys exist, and their links lead somewhere."""

import re
import shlex
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path

import pytest
import typer

import zerodojo
from tests.runs import SMALL_BUT_THE_NET, swept_runs
from tests.support import ROOT
from zerodojo.base.errors import InputError
from zerodojo.cli.main import app
from zerodojo.games.registry import make_game
from zerodojo.learner.nets.build import try_network
from zerodojo.run import launch
from zerodojo.run.callbacks import Callbacks
from zerodojo.run.config.experiment import Experiment
from zerodojo.run.config.loading import load_config
from zerodojo.run.config.overrides import parse_overrides
from zerodojo.run.config.schema import Config

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
COMMANDS = typer.main.get_command(app).commands
QUICK = (*SMALL_BUT_THE_NET, "cluster=inline", "replay.backend=sqlite", "stop.steps=2")
SECTIONS = "|".join(name for name, one in asdict(Config()).items() if isinstance(one, dict))
NOT_KEYS = {
    "net.policy_head",
    "game.auxiliary_planes",
    "game.py",
    "game.params",
    "algo.params",
    "search.params",
    "game.move_features",
    "run.log",
    "run.save_episodes",
    "run.stop",
}
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return [code for kind, code in FENCE.findall(page.read_text()) if kind == language]


def prose(page):
    return FENCE.sub("", page.read_text())


def commands_in(script):
    """The arguments of each `zerodojo` in a shell script, in a pipe or in a container too."""
    for line in script.replace("\\\n", " ").splitlines():
        for part in re.split(r" \| ", line.partition(" > ")[0]):
            if found := re.match(r"(?:docker compose exec \w+ )?zerodojo (.*)", part):
                yield shlex.split(found[1], comments=True)


def check_command(name, *arguments):
    """Everything short of running it, which for most would need a trained model."""
    given = COMMANDS[name].make_context(name, list(arguments)).params
    overrides = list(given.get("overrides") or ())
    if name == "resume":
        parse_overrides(overrides)
    elif overrides:
        lines = swept_runs(overrides)[-1] if given.get("sweep") else Experiment(overrides).plain()
        check_run(tuple(lines))
    elif name == "check-game":
        assert zerodojo.check_game(given["game"], games=4) == []
    elif games := given.get("game"):
        for game in [games] if isinstance(games, str) else games:
            make_game(game)


@cache
def check_run(overrides):
    config = load_config(overrides)
    Callbacks(config.run.callbacks)
    if config.algo.source:
        launch.plan(overrides)
    elif code := config.net_code():
        try_network(config.game.make(), config.net, code)


@every_page
def test_the_python_runs_and_the_commands_parse(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    train = zerodojo.train
    monkeypatch.setattr(zerodojo, "train", lambda *given: train(*given, *QUICK))
    names = {"__name__": "docs"}
    for code in blocks(page, "python"):
        if file := re.match(r"# (\w+\.py)\n", code):
            Path(file[1]).write_text(code)
        exec(compile(code, page.name, "exec"), names)
    for text in blocks(page, "yaml"):
        if file := re.match(r"# ([\w/]+\.yaml)\n", text):
            Path(file[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(file[1]).write_text(text)
    for script in blocks(page, "sh"):
        for command in commands_in(script):
            check_command(*command)


def test_commands_are_found_and_wrong_ones_are_noticed():
    script = "echo 4 | zerodojo analyze \\\n connect4 - > out\nmake test  # zerodojo serve"
    assert list(commands_in(script)) == [["analyze", "connect4", "-"]]
    with pytest.raises(typer.TyperException, match="--gmaes"):
        check_command("match", "connect4", "random", "random", "--gmaes", "2")
    for wrong in (partial(check_command, "train"), partial(check_command, "resume", "runs/a")):
        with pytest.raises(InputError, match=r"net\.widht"):
            wrong("game=connect4", "net.widht=8")


def test_the_keys_in_the_text_exist():
    key = re.compile(rf"(?<![\w./-])(?:{SECTIONS})\.[a-z_]+(?:\.\w+)?")
    spans = (span for page in PAGES for span in re.findall(r"`([^`]+)`", prose(page)))
    keys = {found for span in spans for found in key.findall(span)} - NOT_KEYS
    assert len(parse_overrides([f"{one}=1" for one in keys])) > 100


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@every_page
def test_the_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_links_to_every_page():
    readme = prose(ROOT / "README.md")
    assert {page.name for page in PAGES if f"({page.relative_to(ROOT)})" not in readme} == {
        "README.md"
    }
