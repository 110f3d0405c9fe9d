# @package _global_
# What `net=FILE.py` selects. It takes back what a game's file sets for a built-in network.
net:
  kind: own
  blocks: 3
  width: 32
  head_width: 32
  attention_heads: 0
  planes: null
  max_pooling: false
  dense_activation: relu
inference:
  backend: auto
learner:
  learning_rate: 3.0e-3
replay:
  augment: true
