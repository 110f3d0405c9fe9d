"""The search behind the optimiser: branch and bound over tile values, with remembered bounds.

It decides the number of jokers first. Then for each value it decides, colour by colour, how many
rack tiles to play and how many tiles go to runs and to groups, and then the groups' jokers. All
that the future needs of the past fits in one `key`:

- for each colour, how many open runs have one tile, two, and three or more;
- the jokers still to place; this value's tiles for groups, in all and of the commonest colour;
- the points so far, up to those needed.

A play's `loss` is how far its score falls short of playing just the tiles that score above zero.
The bounds come from solving the higher values first, as if every colour had long runs to extend.
"""

import numpy as np

from zerodojo.base.jit import copy_row, inner_kernel, is_same
from zerodojo.games.game import Array
from zerodojo.games.rummikub.tiles import COLOURS, JOKER, KINDS, VALUES

STEPS_A_VALUE = COLOURS + 1
DEPTH = 2 + STEPS_A_VALUE * VALUES
NEVER = 2**60
_JOKERS_AT, _SUM_AT, _MOST_AT, _POINTS_AT, _DEPTH_AT, _SEARCH_AT = 36, 38, 42, 44, 49, 56
_RUNS, _GROUPS = 0b111_111_111, 0b111111 << _SUM_AT
_LONG_RUNS = sum(4 << 6 + 9 * colour for colour in range(COLOURS))
_MIX = 0x2545F4914F6CDD1D
_TAGS = np.random.default_rng(0).integers(2**55, size=DEPTH)

CHOICE = np.dtype(
    [
        ("key", "i8"),
        ("loss", "i8"),
        ("owed", "i8"),  # the jokers that the open runs cannot do without
        ("played", "i2"),
        ("grouped", "i2"),
        ("jokers", "i2"),
    ],
    align=True,
)
FRAME = np.dtype([(name, "i8") for name in ("count", "cursor", "loss", "bound", "play")])
TASK = np.dtype(
    [
        ("table", "i8", KINDS),
        ("rack", "i8", KINDS),
        ("scores", "i8", KINDS),
        ("top", "i8"),  # the highest value in the game
        ("needed", "i8"),  # points of a meld, or else tiles from the rack
        ("is_meld", "i8"),
        ("threshold", "i8"),
        ("searches", "i8"),
        ("has_bounds", "i8"),
        ("bounds", "i8", (DEPTH, 3)),  # the least loss after a step, by the jokers still to place
    ]
)
_MOST_CHOICES, _MEMORY, _EFFORT_WITHOUT_BOUNDS = 16, 2**18, 3_000
_CACHED_MEMORY = 2**13
"""Enough for a short search, which is faster if it stays in the CPU's cache."""
Workspace = tuple[Array, ...]


def make_workspace() -> Workspace:
    """The task, frames, choices, memory, and room for one play and its loss.

    The memory maps a key to the least loss from there on. Forgetting one costs only time.
    Entries are stamped with their search, but placed without it, so none depends on an earlier one.
    """
    return (
        np.zeros(1, TASK),
        np.zeros(DEPTH, FRAME),
        np.zeros((DEPTH, _MOST_CHOICES), CHOICE),
        np.zeros((_MEMORY, 2), np.int64),
        np.zeros((2, KINDS), np.uint8),
        np.zeros(1, np.int64),
    )


@inner_kernel
def _available(task: Array, colour: int, value: int) -> int:
    tile = colour * VALUES + value
    return task[0].table[tile] + task[0].rack[tile] if value < task[0].top else 0


@inner_kernel
def _add(choices: Array, count: int, key: int, loss: int, *rest: int) -> int:
    choice = choices[count]
    choice.key, choice.loss = key, loss
    choice.owed, choice.played, choice.grouped, choice.jokers = rest
    return count + 1


@inner_kernel
def _with_points(task: Array, key: int, face_value: int, played: int) -> int:
    missing = task[0].needed - (key >> _POINTS_AT)
    return key + (min(missing, face_value if task[0].is_meld else played) << _POINTS_AT)


@inner_kernel
def _joker_choices(task: Array, choices: Array) -> int:
    score, held, count = task[0].scores[JOKER], task[0].rack[JOKER], 0
    for kept in range(held + 1):
        played = held - kept if score > 0 else kept
        key = _with_points(task, (task[0].table[JOKER] + played) << _JOKERS_AT, 0, played)
        count = _add(choices, count, key, abs(score) * kept, 0, played, 0, 0)
    return count


@inner_kernel
def _group_choices(task: Array, key: int, owed: int, value: int, choices: Array) -> int:
    tiles, most, count = key >> _SUM_AT & 15, key >> _MOST_AT & 3, 0
    for jokers in range((key >> _JOKERS_AT & 3) - owed + 1):
        if 3 * max(most, (tiles + jokers + 3) // 4) <= tiles + jokers:
            after = (key & ~_GROUPS) - (jokers << _JOKERS_AT)
            after = _with_points(task, after, jokers * (value + 1), 0)
            count = _add(choices, count, after, 0, owed, 0, 0, jokers)
    return count


@inner_kernel
def _tile_choices(task: Array, key: int, owed: int, value: int, colour: int, choices: Array) -> int:
    """Open runs go on before new ones start, which loses nothing."""
    tile, top, left = colour * VALUES + value, task[0].top, key >> _JOKERS_AT & 3
    ones, twos, long = key >> 9 * colour & 7, key >> 9 * colour + 3 & 7, key >> 9 * colour + 6 & 7
    here, then = _available(task, colour, value), _available(task, colour, value + 1)
    last = _available(task, colour, value + 2)
    owed -= max(0, ones + twos - here) + max(0, ones - then)
    tiles, most = key >> _SUM_AT & 15, key >> _MOST_AT & 3
    singles, doubles = 0, 0
    for later in range(colour + 1, COLOURS):
        singles += min(1, _available(task, later, value))
        doubles += _available(task, later, value)
    # A joker that starts a run can move to its end, except in a short run up to the top.
    most_jokers = left if value >= top - 5 else min(left, ones + twos + long)
    rest = key & ~(_RUNS << 9 * colour | _GROUPS)
    score, held, count = task[0].scores[tile], task[0].rack[tile], 0
    for worse in range(held + 1):
        played = held - worse if score > 0 else worse
        real = task[0].table[tile] + played
        # A joker in a run beside its own tile in a group could change places with it.
        for option in range(real + 1 + most_jokers):
            grouped, jokers = option * (option <= real), max(0, option - real)
            spare = real - grouped + jokers - ones - twos
            going_on = min(long, spare)
            started = spare - going_on
            if spare < 0 or (started and value + 2 >= top):
                continue
            owing = owed + max(0, started + ones - then) + max(0, started - last)
            fullest = max(most, grouped)
            short = 3 * fullest - tiles - grouped - (singles if fullest == 1 else doubles)
            if owing + max(0, short) > left - jokers:
                continue
            room = then + left - jokers - started - ones if value + 1 < top else 0
            after = rest | (started | ones << 3 | min(twos + going_on, room) << 6) << 9 * colour
            after |= (tiles + grouped) << _SUM_AT | fullest << _MOST_AT
            after -= jokers << _JOKERS_AT
            after = _with_points(task, after, (real + jokers) * (value + 1), played)
            count = _add(choices, count, after, abs(score) * worse, owing, played, grouped, jokers)
    return count


@inner_kernel
def _record(
    frames: Array, choices: Array, end: int, loss: int, plays: Array, losses: Array
) -> None:
    """Put the path's play into the sorted list, unless it is there. The last row is scratch."""
    new = plays[len(losses)]
    new[:] = 0
    new[JOKER] = choices[0, frames[0].cursor - 1].played
    for depth in range(1, end):
        value, colour = divmod(depth - 1, STEPS_A_VALUE)
        if colour < COLOURS:
            new[colour * VALUES + value] = choices[depth, frames[depth].cursor - 1].played
    for at in range(len(losses)):
        if losses[at] == loss and is_same(plays[at], new):
            return
    at = len(losses) - 1
    while at and losses[at - 1] > loss:
        losses[at] = losses[at - 1]
        copy_row(plays[at - 1], plays[at])
        at -= 1
    losses[at] = loss
    copy_row(new, plays[at])


@inner_kernel
def _slot(memory: Array, name: int) -> int:
    return (name ^ name >> 29) * _MIX >> 32 & len(memory) - 1


@inner_kernel
def _explore(work: Workspace, first: int, plays: Array, losses: Array, effort: int) -> bool:
    """Depth first from the choices at the step `first`, into the sorted `plays` and `losses`.

    False if it took `effort` steps and did not finish.
    """
    task, frames, choices = work[0], work[1], work[2]
    memory = work[3][: _CACHED_MEMORY if effort <= _EFFORT_WITHOUT_BOUNDS else _MEMORY]
    stamp, end = task[0].searches << _SEARCH_AT, 1 + STEPS_A_VALUE * task[0].top
    depth, frame, limit = first, frames[first], min(losses[-1], losses[0] + task[0].threshold + 1)
    frame.cursor, frame.loss, frame.bound, frame.play = 0, 0, NEVER, 0
    for _ in range(effort):
        frame = frames[depth]
        if not limit or (depth == first and frame.cursor == frame.count):
            return True
        if frame.cursor == frame.count:
            depth -= 1
            choice = choices[depth, frames[depth].cursor - 1]
            name = choice.key | depth << _DEPTH_AT
            slot = _slot(memory, name)
            memory[slot, 0], memory[slot, 1] = name | stamp, frame.bound
            frames[depth].bound = min(frames[depth].bound, choice.loss + frame.bound)
            continue
        choice = choices[depth, frame.cursor]
        frame.cursor += 1
        loss, play = frame.loss + choice.loss, frame.play + choice.played * _TAGS[depth]
        name = choice.key | depth << _DEPTH_AT
        bound = task[0].bounds[depth, choice.key >> _JOKERS_AT & 3]
        if depth + 1 == end:
            if choice.key != task[0].needed << _POINTS_AT:
                continue
        elif loss + bound < limit and memory[_slot(memory, name), 0] == name | stamp:
            bound = max(bound, memory[_slot(memory, name), 1])
        is_wanted = loss + bound < limit
        if is_wanted and len(losses) > 1 and depth % STEPS_A_VALUE == 0:
            # The same tiles can reach a key in many arrangements, of which one is enough.
            visit = -1 - ((name * _MIX ^ play * _MIX >> 7 ^ play ^ effort) & 2**62 - 1)
            slot = _slot(memory, visit)
            is_wanted = memory[slot, 0] != visit or memory[slot, 1] != stamp
            memory[slot, 0], memory[slot, 1] = visit, stamp
        if is_wanted and depth + 1 == end:
            _record(frames, choices, end, loss, plays, losses)
            limit = min(losses[-1], losses[0] + task[0].threshold + 1)
        if not is_wanted or depth + 1 == end:
            frame.bound = min(frame.bound, choice.loss + bound)
            continue
        value, colour = divmod(depth, STEPS_A_VALUE)
        depth += 1
        frame, key, owed = frames[depth], choice.key, choice.owed
        frame.cursor, frame.loss, frame.bound, frame.play = 0, loss, NEVER, play
        if colour == COLOURS:
            frame.count = _group_choices(task, key, owed, value, choices[depth])
        else:
            frame.count = _tile_choices(task, key, owed, value, colour, choices[depth])
    return False


@inner_kernel
def _set_bounds(work: Workspace) -> None:
    task, frames, choices = work[0][0], work[1], work[2]
    for value in range(task.top - 1, 0, -1):
        depth, least = STEPS_A_VALUE * value, NEVER
        for jokers in range(task.table[JOKER] + task.rack[JOKER] + 1):
            key = _LONG_RUNS | jokers << _JOKERS_AT | task.needed << _POINTS_AT
            frames[depth].count = _add(choices[depth], 0, key, 0, 0, 0, 0, 0)
            work[5][0] = NEVER
            _explore(work, depth, work[4], work[5], NEVER)
            task.bounds[depth, jokers], least = work[5][0], min(least, work[5][0])
            task.bounds[depth - COLOURS : depth, jokers] = least
    task.has_bounds, work[5][0] = True, NEVER


@inner_kernel
def _solve(work: Workspace, plays: Array, losses: Array, effort: int) -> None:
    """Most positions are done before the bounds would have paid for themselves."""
    work[1][0].count = _joker_choices(work[0], work[2][0])
    if not work[0][0].has_bounds:
        if _explore(work, 0, plays, losses, _EFFORT_WITHOUT_BOUNDS):
            return
        _set_bounds(work)
    _explore(work, 0, plays, losses, effort)


@inner_kernel
def search(work: Workspace, plays: Array, losses: Array, effort: int) -> int:
    """Fill `plays` [K + 1, KINDS] and `losses` [K] with the best distinct plays; give their count.

    The first is always the best. The others are the next best, if `effort` steps find them.
    With K = 1, a play of no loss leaves its path: `choices[depth, frames[depth].cursor - 1]`.
    """
    task = work[0][0]
    task.searches = task.searches % 127 + 1
    if task.searches == 1:
        work[3][:, 0] = 0
    task.bounds[:], task.has_bounds, losses[:] = 0, False, NEVER
    _solve(work, plays[:2], losses[:1], NEVER)
    if len(losses) > 1 and losses[0] < NEVER:
        _solve(work, plays, losses, effort)
    count = 0
    for loss in losses:
        count += loss < NEVER and loss <= losses[0] + task.threshold
    return count
