"""What a manager's INFO lines set: the rule, the clocks, the memory and the search."""

from dataclasses import dataclass, field

from zerodojo.base.errors import InputError, shown

RULE_CODES = {"freestyle": 0, "standard": 1, "renju": 4}
_RULES = {code: rule for rule, code in RULE_CODES.items()} | {2: "renju", 5: "renju"}
"""2 is Yixin-Board's Renju. Gomocup means the continuous game by it, which we do not play."""
_NUMBERS = (
    "timeout_turn",
    "timeout_match",
    "time_increment",
    "max_memory",
    "hash_size",
    "thread_num",
    "show_detail",
)
_SIGNED_NUMBERS = ("time_left", "max_node", "max_depth")
_MATCH_CLOCKS = ("timeout_match", "time_left")
MOST_HASH_BITS = 22
_MOVES_AHEAD = 15
"""A move takes this share of the match's remaining time, so the time never runs out."""
_MARGIN_SECONDS, _MARGIN_SHARE = 0.06, 0.06


@dataclass
class Limits:
    """Times are in milliseconds, as in the protocol."""

    timeout_turn: float
    timeout_match: int = 0
    time_left: float | None = None
    max_memory: int = 0
    rule: str = "renju"
    time_increment: int = 0
    hash_size: int = 0
    """In kilobytes. Here and below, a number under 1 sets nothing."""
    thread_num: int = 0
    max_node: int = 0
    max_depth: int = 0
    show_detail: int = 0
    is_timed: bool = False
    """Whether the manager has set a clock, so that a late move may lose the game."""
    _is_time_fresh: bool = False
    """Whether `time_left` has been told since the last move."""
    _faults: dict[str, str] = field(default_factory=dict)

    def set(self, key: str, text: str) -> None:
        """A bad value is kept for `check`, as INFO has no answer."""
        if key not in (*_NUMBERS, *_SIGNED_NUMBERS, "rule"):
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
        elif number < 0 and key not in _SIGNED_NUMBERS:
            self._faults[key] = f"INFO {key} cannot be negative"
        else:
            setattr(self, key, min(number, 2**MOST_HASH_BITS) if key == "hash_size" else number)
            self.is_timed |= key == "timeout_turn" or (key in _MATCH_CLOCKS and number > 0)
            if key in _MATCH_CLOCKS:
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
            self.time_left = self.timeout_match or None

    def seconds_for_move(self) -> float:
        allowed = self.timeout_turn
        if self.time_left is not None and (self.timeout_match or self.time_left > 0):
            bonus = min(self.time_increment, self.time_left / 2)
            allowed = min(allowed, self.time_left / _MOVES_AHEAD + bonus)
        return max(0.0, allowed / 1000 * (1 - _MARGIN_SHARE) - _MARGIN_SECONDS)

    def spend(self, seconds: float) -> None:
        """For managers that give the match's time only once."""
        self._is_time_fresh = False
        if self.time_left is not None and self.timeout_match:
            self.time_left += self.time_increment - 1000 * seconds
