# @package _global_
game:
  name: connect4
net:
  kind: conv
  blocks: 3
  width: 32
search:
  # On a CPU, many games with a small search teach more than few with a large one.
  simulations: 24
  cheap_simulations: 10
  value_scale: 0.3
actors:
  games: 256
  opening_share: 0.9
  opening_moves: 16
algo:
  search_value_share: 0.15
learner:
  batch_size: 128
  learning_rate: 9.0e-3
  decay_share: 0.8
  half_width_steps: 8000
replay:
  alpha: 0.0
  samples_per_position: 3.0
  min_window: 5000
  window_share: 0.2
