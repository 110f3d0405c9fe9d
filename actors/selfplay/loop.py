"""The self-play loop for compiled rules: select, expand, back up, and move when a search is done.

A wave is `advance` for each game, and then the network for the leaves that they ask about. Each
game counts its own simulations, so none waits for another. On a GPU each game is one thread.
"""

from typing import Any, NamedTuple

import numpy as np

from zerodojo.actors.search.expansion import (
    add_leaf,
    add_moves,
    add_outcomes,
    needs_more,
    open_leaf,
    set_values,
)
from zerodojo.actors.search.selection import SELECTION, SelectionPolicy, choose_move, descend
from zerodojo.actors.search.tree import NO_NODE, Forest, back_up, room_of
from zerodojo.actors.selfplay.steps import CUT_OFF_CHANCE, Steps
from zerodojo.base.jit import prefetch, random_below, random_uniform, scrambled, tree_kernel, wide
from zerodojo.games.game import CHANCE, NO_MOVE, Array
from zerodojo.games.play.chance import MOST_THROWS
from zerodojo.games.rules.rows import (
    RULES,
    awaits_chance,
    clear_rewards,
    copy_state,
    draw_outcome,
    encode,
    forced_move,
    list_chances,
    list_moves,
    play,
    play_forced,
    player_of,
    prune_moves,
)
from zerodojo.store.episodes import CHEAP, FORCED, FULL, RANDOM

STOPPED, MOVING, SEARCHING, TOO_MANY_MOVES, TOO_MANY_NODES, NO_LEGAL_MOVE, ENDLESS_CHANCE = range(7)
"""The phases of a game. In the last four it waits for the host, which makes room or reports it."""
TRACK = np.dtype(
    [
        ("length", "i4"),  # the steps in its track
        ("age", "i4"),  # and those since the game's start
        ("leaf", "i4"),  # the node that the network is asked about
        ("crowded", "i4"),  # a node that needs more edges
        ("is_full", "?"),  # of the search
        ("ended", "?"),
    ],
    align=True,
)
PLAN = np.dtype(
    [(name, "f8") for name in ("full_share", "cheap_noise", "exploration", "temperature")]
    + [(name, "i4") for name in ("simulations", "cheap_simulations", "children", "cut_off_after")]
    + [("room", "i4"), ("turns", "i4")]
    + [(name, "?") for name in ("follow_forced", "narrow", "bounded", "at_random")],
    align=True,
)
"""The settings, which a CUDA graph sees change. `turns` bounds what a game does in one wave."""
CHOSEN_MOVES, LEAVES, SIMULATIONS = range(3)


class Tracks(NamedTuple):
    """G games, with a row for each."""

    plan: Array
    phases: Array
    tracks: Array
    seeds: Array
    counters: Array
    positions: Array
    states: Array
    """[G, nodes, S]"""
    leaves: Array
    """[G, S]: what the network is asked about, with the `moves` [G, W] and their `counts`."""
    moves: Array
    counts: Array
    found: Array
    """Working room, like the rest: see `room_of`."""
    scratch: Array
    chances: Array
    rewards: Array


@tree_kernel
def advance(
    game: int,
    table: Tracks,
    forest: Forest,
    steps: Steps,
    rule: SelectionPolicy,
    logits: Array,
    values: Array,
) -> None:
    """Take the network's answer, and play on until there is another leaf to ask it about."""
    track, root, nodes = table.tracks[game], forest.roots[game], forest.nodes[game]
    _prefetch(game, table, forest)
    if table.counts[game]:
        _expand(game, table, forest, rule, logits[game], values[game])
    for _ in range(table.plan[0].turns):
        leaf, phase = NO_NODE, table.phases[game]
        if phase == SEARCHING and track.crowded != NO_NODE:
            leaf, track.crowded = track.crowded, NO_NODE
        elif phase == SEARCHING and root.budget and not nodes[0].proven:
            leaf = _select(game, table, forest, rule)
        elif phase == SEARCHING or phase == MOVING:  # noqa: SIM109 - CUDA has no `in`
            leaf = _move(game, table, forest, steps, rule)
        else:
            return
        if leaf != NO_NODE and _ask(game, table, forest, leaf):
            return


@tree_kernel
def _prefetch(game: int, table: Tracks, forest: Forest) -> None:
    """A wave goes through all the trees, so none is still in a CPU's cache when its turn comes."""
    if game + 3 < len(table.tracks):
        # Each step needs what was fetched for its game in an earlier call.
        nodes, edges, tracks = forest.nodes, forest.edges, table.tracks
        prefetch(nodes[game + 3, tracks[game + 3].leaf :])
        prefetch(nodes[game + 2, max(0, nodes[game + 2, tracks[game + 2].leaf].parent) :])
        parent = nodes[game + 1, max(0, nodes[game + 1, tracks[game + 1].leaf].parent)]
        prefetch(edges[game + 1, parent.first :])
        prefetch(nodes[game + 1])
        prefetch(edges[game + 1])
        prefetch(edges[game + 1, forest.roots[game + 1].edges :])
        prefetch(table.states[game + 1, forest.roots[game + 1].size :])


@tree_kernel
def _select(game: int, table: Tracks, forest: Forest, rule: SelectionPolicy) -> int:
    """One simulation. Gives its new leaf, unless the result is known and has been backed up."""
    nodes, edges, root = forest.nodes[game], forest.edges[game], forest.roots[game]
    plan, states, at = table.plan[0], table.states[game], room_of(forest, game)
    rewards, paid, scratch = table.rewards[at, 0], table.rewards[at, 1], table.scratch[at]
    parent, slot = descend(rule, forest, game, False)
    leaf, root.budget = wide(edges[nodes[parent].first + slot].child), root.budget - 1
    table.counters[game, SIMULATIONS] += 1
    while leaf == NO_NODE:
        if root.size == len(nodes) or root.edges + 2 * forest.noise.shape[1] > len(edges):
            table.phases[game] = TOO_MANY_NODES
            return NO_NODE
        leaf, own = add_leaf(forest, game, parent, slot), edges[nodes[parent].first :]
        if needs_more(nodes[parent], own, slot, parent == 0):
            table.tracks[game].crowded = parent
        copy_state(states[parent], states[leaf])
        clear_rewards(rewards)
        done = play(states[leaf], own[slot].move, rewards, paid, scratch)
        if plan.follow_forced and not done:
            done = play_forced(states[leaf], rewards, paid, scratch)
        open_leaf(nodes[leaf], rewards, done, plan.bounded)
        if not done:
            nodes[leaf].player = player_of(states[leaf])
            if not awaits_chance(states[leaf]):
                return leaf
            # The search goes straight on, so the network sees only the players' positions.
            _add_outcomes(game, table, forest, leaf)
            edges[nodes[leaf].first].pending = 1
            parent, slot, leaf = leaf, 0, NO_NODE
    back_up(forest, game, leaf)
    return NO_NODE


@tree_kernel
def _ask(game: int, table: Tracks, forest: Forest, leaf: int) -> bool:
    """Hand a node to the network. False for a chance node, which gets its edges at once."""
    state, at = table.states[game, leaf], room_of(forest, game)
    if RULES.outcomes and forest.nodes[game, leaf].player == CHANCE:
        _add_outcomes(game, table, forest, leaf)
        return False
    count = list_moves(state, table.found[at], table.scratch[at])
    if table.plan[0].narrow:
        count = prune_moves(state, table.found[at], count, table.scratch[at])
    if 0 < count <= table.moves.shape[1]:
        copy_state(state, table.leaves[game])
        for slot in range(count):
            table.moves[game, slot] = table.found[at, slot]
        table.tracks[game].leaf, table.counts[game] = leaf, count
        table.counters[game, LEAVES] += 1
    else:
        table.phases[game] = TOO_MANY_MOVES if count > 0 else NO_LEGAL_MOVE
    return True


@tree_kernel
def _add_outcomes(game: int, table: Tracks, forest: Forest, node: int) -> None:
    if RULES.outcomes:
        at = room_of(forest, game)
        list_chances(table.states[game, node], table.chances[at], table.scratch[at])
        add_outcomes(forest, game, node, table.chances[at])


@tree_kernel
def _expand(
    game: int,
    table: Tracks,
    forest: Forest,
    rule: SelectionPolicy,
    logits: Array,
    values: Array,
) -> None:
    """Give the leaf its edges, and if it is new, back its values up."""
    leaf, count, plan = wide(table.tracks[game].leaf), table.counts[game], table.plan[0]
    node, table.counts[game] = forest.nodes[game, leaf], 0
    for at in range(count * (plan.temperature != 1)):
        logits[at] /= np.float32(plan.temperature)
    add_moves(forest, game, leaf, table.moves[game, :count], logits, wide(plan.children))
    if not node.visits:
        set_values(node, values)
        back_up(forest, game, leaf)
        if not leaf:
            SELECTION.start(rule, forest, game)


@tree_kernel
def _move(game: int, table: Tracks, forest: Forest, steps: Steps, rule: SelectionPolicy) -> int:
    """Play the search's move, or one that needs no search. Else start one, and give its root."""
    track, state, plan = table.tracks[game], table.positions[game], table.plan[0]
    at, row, seed = room_of(forest, game), game * plan.room + track.length, table.seeds[game]
    scratch, kind, move = table.scratch[at], FORCED, NO_MOVE
    if table.phases[game] == SEARCHING:
        target = steps.returns[row], steps.policy_moves[row], steps.policy_weights[row]
        move = choose_move(rule, forest, game, *target)
        kind = FULL if track.is_full or forest.nodes[game, 0].proven else CHEAP
    elif plan.follow_forced:
        move = forced_move(state, scratch)
    if move == NO_MOVE:
        count = list_moves(state, table.found[at], scratch)
        if count < 1 or (count > 1 and not plan.at_random):
            return _start_search(game, table, forest)
        move, kind = table.found[at, random_below(seed, count)], RANDOM if count > 1 else FORCED

    copy_state(state, steps.states[row])
    clear_rewards(steps.rewards[row])
    steps.moves[row], steps.kinds[row], table.phases[game] = move, kind, ENDLESS_CHANCE
    for _ in range(MOST_THROWS):
        track.ended = play(state, move, steps.rewards[row], table.rewards[at, 1], scratch)
        if track.ended or not awaits_chance(state):
            table.phases[game] = STOPPED if _count_step(track, plan, kind, seed) else MOVING
            break
        move = draw_outcome(state, table.chances[at], scratch, seed)
    table.counters[game, CHOSEN_MOVES] += kind != FORCED
    return NO_NODE


@tree_kernel
def _count_step(track: Any, plan: Any, kind: int, seed: Array) -> bool:
    """Whether the game stops here."""
    track.length, track.age = track.length + 1, track.age + 1
    if track.ended or track.length == plan.room or track.age >= RULES.max_steps:
        return True
    is_late = kind != FORCED and 0 < plan.cut_off_after <= track.age
    return is_late and random_uniform(seed) < CUT_OFF_CHANCE


@tree_kernel
def _start_search(game: int, table: Tracks, forest: Forest) -> int:
    """Some moves get a full search, and most a cheap one."""
    track, root = table.tracks[game], forest.roots[game]
    plan, seed = table.plan[0], table.seeds[game]
    track.is_full, track.crowded = random_uniform(seed) < plan.full_share, NO_NODE
    root.budget = plan.simulations if track.is_full else plan.cheap_simulations
    root.exploration = plan.exploration * (1.0 if track.is_full else plan.cheap_noise)
    root.noise_seed = scrambled(np.uint64(seed[0]), np.uint64(0))
    root.chance_seed = scrambled(np.uint64(seed[0]), np.uint64(1))
    root.size, root.edges, table.phases[game] = 1, 0, SEARCHING
    copy_state(table.positions[game], table.states[game, 0])
    node = forest.nodes[game, 0]
    open_leaf(node, table.rewards[0, 0, :0], False, plan.bounded)
    node.parent, node.visits, node.player = NO_NODE, 0, player_of(table.positions[game])
    return 0


@tree_kernel
def encode_leaf(game: int, leaves: Array, planes: Array, scratch: Array) -> None:
    encode(leaves[game], planes[game], scratch[min(game, len(scratch) - 1)])
