"""The settings under `algo` and `learner`."""

from dataclasses import dataclass

from zerodojo.base.checks import check_choice, check_range
from zerodojo.learner.budget import Budget
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.replay.settings import ReplaySettings


@dataclass
class AlgoSettings:
    kind: str = "alphazero"
    search_value_share: float = 0.6
    policy_weight: float = 1.0
    cheap_policy_weight: float = 0.5
    value_weight: float = 1.0
    auxiliary_weight: float = 0.3
    epsilon_decay: float = 0.995
    epsilon_floor: float = 0.01
    epsilon_boost: float = 0.3

    def check(self) -> None:
        check_choice("algo.kind", self.kind, ("alphazero", "dqn"))
        for name in ("epsilon_decay", "epsilon_floor", "epsilon_boost"):
            check_range(f"algo.{name}", getattr(self, name), 0, 1)
        check_range("algo.search_value_share", self.search_value_share, 0, 1)
        for name in ("policy_weight", "cheap_policy_weight", "value_weight", "auxiliary_weight"):
            check_range(f"algo.{name}", getattr(self, name), 0)


@dataclass
class LearnerSettings:
    device: str = "auto"
    threads: int = 0
    workers: int = 1
    precision: str = "auto"
    compile: bool = False
    batch_size: int = 128
    optimizer: str = "muon"
    learning_rate: float = 4e-3
    warmup_steps: int = 50
    half_width_steps: int = 0
    decay_share: float = 0.5
    weight_decay: float = 0.05
    max_gradient_norm: float = 2.0
    average_steps: int = 50
    publish_seconds: float = 3.0
    checkpoint_seconds: float = 30.0

    def check(self) -> None:
        check_choice("learner.device", self.device, ("auto", "cpu", "cuda"))
        check_choice("learner.optimizer", self.optimizer, ("muon", "adamw"))
        check_range("learner.threads", self.threads, 0)
        check_choice("learner.precision", self.precision, ("auto", "fp32", "bf16"))
        check_range("learner.batch_size", self.batch_size, 1, 65_536)
        check_range("learner.workers", self.workers, 1, self.batch_size)
        check_range("learner.learning_rate", self.learning_rate, 1e-9, 1)
        check_range("learner.warmup_steps", self.warmup_steps, 0)
        check_range("learner.half_width_steps", self.half_width_steps, 0)
        check_range("learner.decay_share", self.decay_share, 0, 1)
        check_range("learner.weight_decay", self.weight_decay, 0, 1)
        check_range("learner.max_gradient_norm", self.max_gradient_norm, 1e-6)
        check_range("learner.average_steps", self.average_steps, 1)
        check_range("learner.publish_seconds", self.publish_seconds, 0.1)
        check_range("learner.checkpoint_seconds", self.checkpoint_seconds, 0.1)


@dataclass(frozen=True)
class LearnerJob:
    net: NetSettings
    algo: AlgoSettings
    learner: LearnerSettings
    replay: ReplaySettings
    budget: Budget
    policy_width: int
    seed: int
    threads: int = 1
    reproducible: bool = False
