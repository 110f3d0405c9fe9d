"""What holds for the source as a whole."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter

from tests.support import ROOT
from zerodojo.games.registry import game_names

# `rglob` does not follow the links to the other folders that `make lint` puts in zerodojo/.
SOURCE = {
    path.relative_to(ROOT).as_posix(): ast.parse(path.read_text())
    for folder in ("actors", "games", "learner", "zerodojo")
    for path in (ROOT / folder).rglob("*.py")
}
LOOKUP_TABLES = (
    "zerodojo/interop/envs/__init__.py",
    "zerodojo/web/catalog.py",
    "zerodojo/web/routes.py",
)
GAMES = "|".join(game_names())
NAME = re.compile(rf"(game=|zerodojo\.games\.)?({GAMES})(\..*)?")


def mentions(tree, may_list):
    """Imports from a game's folder, which an `isinstance` would need, and its name as a value."""
    tables = (node for node in ast.walk(tree) if may_list and isinstance(node, ast.Dict))
    listed = {item for table in tables for item in (*table.keys, *table.values)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules = (f"{getattr(node, 'module', '')}.{alias.name}" for alias in node.names)
            if any(re.search(rf"zerodojo\.games\.({GAMES})\b", module) for module in modules):
                yield node.lineno
        elif (
            isinstance(node, ast.Constant)
            and node not in listed
            and NAME.fullmatch(str(node.value))
        ):
            yield node.lineno


def test_code_outside_the_games_folder_names_no_game():
    found = [
        f"{name}:{line}"
        for name, tree in SOURCE.items()
        if not name.startswith(("games/", "zerodojo/interop/gomocup/", "zerodojo/interop/uci/"))
        for line in mentions(tree, name in LOOKUP_TABLES)
    ]
    assert found == []


def test_each_way_of_naming_a_game_is_noticed():
    lines = [
        "from zerodojo.games.renju.game import FiveInARow",
        "from zerodojo.games import sudoku",
        "import zerodojo.games.rummikub.game",
        "wide = game.name == 'gomoku'",
        "config = load_config(['game=connect4'])",
        "pages = {'sudoku': page}",
    ]
    assert sorted(mentions(ast.parse("\n".join(lines)), may_list=True)) == [1, 2, 3, 4, 5]


def test_each_class_name_has_one_meaning():
    nodes = (node for tree in SOURCE.values() for node in tree.body)
    classes = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in classes.items() if count > 1] == []


def test_no_modules_import_each_other_in_a_circle():
    def module(path):
        name = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        return name if name.startswith("zerodojo") else f"zerodojo.{name}"

    trees = {module(path): tree for path, tree in SOURCE.items()}
    imports = {
        name: {
            f"{node.module}.{alias.name}" if f"{node.module}.{alias.name}" in trees else node.module
            for node in ast.walk(tree)
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
        }
        for name, tree in trees.items()
        # The package itself loads its public names only on first use.
        if name != "zerodojo"
    }
    assert set(TopologicalSorter(imports).static_order()) >= imports.keys()
