# @package _global_
defaults:
  - renju
  - _self_
game:
  name: gomoku
