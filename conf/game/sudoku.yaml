# @package _global_
defaults:
  - sudoku_constraint
  - _self_
net:
  blocks: 2
  width: 32
  loops: 6
search:
  kind: best_first
  # It stops at the solution, so a large budget costs little.
  simulations: 400
  # So few that hard puzzles need a further attempt, which is how the breeder finds them.
  cheap_simulations: 6
  full_share: 0.0
actors:
  retries: 1
replay:
  samples_per_position: 3.0
curriculum:
  window: 100
