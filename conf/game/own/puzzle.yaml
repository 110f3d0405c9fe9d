# @package _global_
defaults:
  - /game/sudoku_constraint
  - _self_
net:
  blocks: 8
