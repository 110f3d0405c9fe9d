# @package _global_
defaults:
  - renju_gpu
  - _self_
game:
  name: gomoku
