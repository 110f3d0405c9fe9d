"""The time that a controller gives each colour: main time, and then periods of overtime."""

import math

from zerodojo.base.errors import InputError
from zerodojo.interop.serving import seconds_for_move

_NUMBERS = {"none": 0, "absolute": 1, "canadian": 3, "byoyomi": 3}


class GtpClock:
    """A period of Japanese byo-yomi counts as a Canadian one for one stone, so none is lost."""

    def __init__(self, kind: str = "none", *numbers: float) -> None:
        """As in `kgs-time_settings`."""
        if _NUMBERS.get(kind) != len(numbers) or min(numbers, default=0) < 0:
            raise InputError(
                "syntax error: the time is none, absolute MAIN, canadian MAIN PERIOD STONES"
                " or byoyomi MAIN PERIOD PERIODS"
            )
        main, period, stones, *_ = *numbers, 0, 0, 0
        self._is_japanese = kind == "byoyomi"
        stones = min(stones, 1) if self._is_japanese else stones
        self._overtime = (period, stones) if period and stones else (0, 0)
        is_endless = (kind == "canadian" and period and not stones) or not (main or period)
        self._main = math.inf if is_endless else main
        self.new_game()

    @property
    def is_set(self) -> bool:
        return min(self._left)[0] < math.inf

    def new_game(self) -> None:
        self._left = [(self._main, 0.0)] * 2
        """For each colour: the seconds, and in overtime the stones that are due within them."""

    def tell(self, colour: int, seconds: float, stones: float) -> None:
        self._left[colour] = (
            max(0, seconds),
            max(0, min(stones, 1) if self._is_japanese else stones),
        )

    def seconds(self, colour: int, moves: int) -> float:
        """For a move, if the main time has to last for so many. Infinite with no clock."""
        (left, stones), (period, due) = self._left[colour], self._overtime
        allowed = left / stones if stones else left / moves + period / max(due, 1)
        return seconds_for_move(allowed, math.inf, 0)

    def spend(self, colour: int, seconds: float) -> None:
        """For controllers that send no `time_left`."""
        (left, stones), (period, due) = self._left[colour], self._overtime
        if (left := left - seconds) <= 0 and not stones:
            left, stones = left + period, due
        self._left[colour] = self._overtime if stones == 1 else (left, max(0, stones - 1))
