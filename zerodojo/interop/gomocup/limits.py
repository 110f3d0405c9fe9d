"""What a manager's INFO lines set: the rule, the clocks, the memory and the search."""

import math
from collections import Counter

from zerodojo.base.errors import InputError, shown
from zerodojo.interop.serving import seconds_for_move

RULE_CODES = {"freestyle": 0, "standard": 1, "renju": 4}
_RULES = {code: rule for rule, code in RULE_CODES.items()} | {2: "renju", 5: "renju"}
"""2 is Yixin-Board's Renju. Gomocup means the continuous game by it, which we do not play."""
_SIGNED = "time_left", "max_node", "max_depth", "rule"
_CLOCKS = "timeout_turn", "timeout_match", "time_increment"
_KEYS = *_SIGNED, *_CLOCKS, "max_memory", "hash_size", "thread_num", "show_detail"


class Limits(Counter[str]):
    """By INFO's key, and 0 where none is set. Times are in milliseconds, as in the protocol."""

    def __init__(self, seconds: float) -> None:
        """`seconds` a move hold until the manager sets a limit."""
        super().__init__(timeout_turn=round(1000 * seconds))
        self.rule = "renju"
        self.is_timed = False
        """Whether the manager has set a clock, so that a late move may lose the game."""
        self._is_time_fresh = False
        """Whether `time_left` has been told since the last move."""
        self._faults: dict[str, str] = {}

    def set(self, key: str, text: str) -> None:
        """A bad value is kept for `check`, as INFO has no answer."""
        if key not in _KEYS:
            return
        self._faults.pop(key, None)
        try:
            number = int(text[:30])
        except ValueError:
            self._faults[key] = f"INFO {key} must be a whole number, not {shown(text)}"
            return
        if key == "rule" and number not in _RULES:
            self._faults[key] = f"rule {number} is not supported; the rules are 0, 1, 2 and 4"
        elif key == "rule":
            self.rule = _RULES[number]
        elif number < 0 and key not in _SIGNED:
            self._faults[key] = f"INFO {key} cannot be negative"
        else:
            self[key] = max(0, number)
            self.is_timed |= key == "timeout_turn"
            if key in ("timeout_match", "time_left"):
                self.is_timed |= number > 0
                self._is_time_fresh = key == "time_left"
                self.new_game()

    def check(self) -> None:
        """A bad number is reported once. No move is made under a rule that is not known."""
        if faults := list(self._faults.values()):
            self._faults = {key: text for key, text in self._faults.items() if key == "rule"}
            raise InputError("; ".join(faults))

    def new_game(self) -> None:
        """Yixin-Board starts a new one for each move, just after it has told the time."""
        if not self._is_time_fresh:
            self["time_left"] = self["timeout_match"]

    def seconds_for_move(self) -> float:
        left = self["time_left"] if self["timeout_match"] else self["time_left"] or math.inf
        times = self["timeout_turn"], left, self["time_increment"]
        return seconds_for_move(*(milliseconds / 1000 for milliseconds in times))

    def spend(self, seconds: float) -> None:
        """For managers that give the match's time only once."""
        self._is_time_fresh = False
        if self["timeout_match"]:
            self["time_left"] += self["time_increment"] - round(1000 * seconds)
