# @package _global_
net:
  kind: conv
  blocks: 3
  width: 32
replay:
  augment: true
