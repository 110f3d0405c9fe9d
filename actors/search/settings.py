"""The settings under `search`."""

from dataclasses import dataclass

from zerodojo.base.checks import check_choice, check_range

MAX_SIMULATIONS = 100_000


@dataclass
class SearchSettings:
    kind: str = "gumbel"
    simulations: int = 48
    cheap_simulations: int = 12
    full_share: float = 0.25
    children: int = 32
    follow_forced: bool = True
    narrow: bool = False
    temperature: float = 1.0
    considered: int = 16
    value_scale: float = 0.1
    c_puct: float = 1.4
    noise_share: float = 0.25
    noise_concentration: float = 10.0
    cache_mb: float = 16.0
    replies: int = 0
    threshold: float = 6.0
    score_noise: float = 0.5

    def check(self) -> None:
        check_choice("search.kind", self.kind, ("gumbel", "puct"))
        check_range("search.simulations", self.simulations, 1, MAX_SIMULATIONS)
        check_range("search.cheap_simulations", self.cheap_simulations, 1, MAX_SIMULATIONS)
        check_range("search.full_share", self.full_share, 0, 1)
        check_range("search.children", self.children, 1, 4096)
        check_range("search.temperature", self.temperature, 0.01, 100)
        check_range("search.considered", self.considered, 1, 4096)
        check_range("search.value_scale", self.value_scale, 0)
        check_range("search.c_puct", self.c_puct, 0)
        check_range("search.noise_share", self.noise_share, 0, 1)
        check_range("search.noise_concentration", self.noise_concentration, 0.01)
        check_range("search.cache_mb", self.cache_mb, 0, 65_536)
        check_range("search.replies", self.replies, 0, 100)
        check_range("search.threshold", self.threshold, 0)
        check_range("search.score_noise", self.score_noise, 0)
