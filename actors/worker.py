# FORWARD
# ruff: noqa
from zerodojo.actors.selfplay.worker import SelfPlayWorker
from zerodojo.actors.selfplay.self_play import SelfPlay as Lane
from zerodojo.actors.settings import WorkerJob
