"""What a manager's INFO lines set: the rule, the clocks and the memory."""

from dataclasses import dataclass, field

from zerodojo.base.errors import InputError, shown

RULE_CODES = {"freestyle": 0, "standard": 1, "renju": 4}
_RULES = {code: rule for rule, code in RULE_CODES.items()} | {5: "renju"}
_NUMBERS = ("timeout_turn", "timeout_match", "time_left", "max_memory")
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
    _faults: dict[str, str] = field(default_factory=dict)

    def set(self, key: str, text: str) -> None:
        """A bad value is kept for `check`, as INFO has no answer."""
        if key not in (*_NUMBERS, "rule"):
            return
        self._faults.pop(key, None)
        try:
            number = int(text[:30])
        except ValueError:
            self._faults[key] = f"INFO {key} must be a whole number, not {shown(text)}"
            return
        if key == "rule" and number not in _RULES:
            self._faults[key] = f"rule {number} is not supported; the rules are 0, 1 and 4"
        elif key == "rule":
            self.rule = _RULES[number]
        elif number < 0 and key != "time_left":
            self._faults[key] = f"INFO {key} cannot be negative"
        else:
            setattr(self, key, number)
            if key == "timeout_match":
                self.new_game()

    def check(self) -> None:
        """A bad number is reported once. No move is made under a rule that is not known."""
        if faults := list(self._faults.values()):
            self._faults = {key: text for key, text in self._faults.items() if key == "rule"}
            raise InputError("; ".join(faults))

    def new_game(self) -> None:
        self.time_left = self.timeout_match or None

    def seconds_for_move(self) -> float:
        allowed = self.timeout_turn
        if self.time_left is not None and (self.timeout_match or self.time_left > 0):
            allowed = min(allowed, self.time_left / _MOVES_AHEAD)
        return max(0.0, allowed / 1000 * (1 - _MARGIN_SHARE) - _MARGIN_SECONDS)

    def spend(self, seconds: float) -> None:
        """For managers that give the match's time only once."""
        if self.time_left is not None and self.timeout_match:
            self.time_left -= 1000 * seconds
