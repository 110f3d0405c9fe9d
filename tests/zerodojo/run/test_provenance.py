"""What a model records about the code that trained it."""

import subprocess

import zerodojo
from zerodojo.run.checkpoints import provenance
from zerodojo.run.config.loading import load_config


def test_the_commit_of_a_checkout_or_a_worktree_is_recorded(tmp_path, monkeypatch):
    def git(*arguments):
        command = "git", "-c", "user.name=a", "-c", "user.email=a@example.org", *arguments
        return subprocess.check_output(command, cwd=tmp_path / "clone", text=True).strip()

    def recorded(root):
        monkeypatch.setattr(zerodojo, "__file__", str(tmp_path / root / "zerodojo/__init__.py"))
        return provenance(config)["commit"]

    config = load_config(["game=connect4"])
    (file := tmp_path / "clone" / "zerodojo" / "__init__.py").parent.mkdir(parents=True)
    file.touch()
    git("init")
    git("add", ".")
    git("commit", "-m", "first")
    git("tag", "-a", "v1", "-m", "A tag must not stand in for the commit")
    git("worktree", "add", tmp_path / "worktree")
    commit = git("rev-parse", "HEAD")
    file.with_name("untracked").touch()
    assert recorded("clone") == recorded("worktree") == commit
    assert recorded("clone/.venv/site-packages") is None
    file.write_text("changed")
    assert (recorded("clone"), recorded("worktree")) == (f"{commit}-dirty", commit)
