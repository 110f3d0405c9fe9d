# @package _global_
defaults:
  - /game/sudoku
  - _self_
net:
  blocks: 8
