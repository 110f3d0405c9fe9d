# @package _global_
defaults:
  - renju_conv
  - _self_
game:
  name: gomoku
