# @package _global_
defaults:
  - sudoku_constraint
  - _self_
game:
  name: figure_sudoku
net:
  blocks: 8
search:
  simulations: 32
  full_share: 0.25
replay:
  samples_per_position: 2.0
curriculum:
  breed: false
  window: 100
reward:
  step: 0.1
  empty_share: 0.1
  candidate: 0.0
  naked_single: 0.0
  solved: 10.0
  failed: 0.0
  scale: 15.0
