# @package _global_
defaults:
  - /game/conv/renju
  - _self_
game:
  name: gomoku
