# @package _global_
game:
  name: rummikub
  rule: points
net:
  kind: afterstates
  blocks: 2
  width: 16
  head_width: 96
search:
  simulations: 32
  cheap_simulations: 4
  full_share: 0.15
  cheap_noise: 0.3
  value_scale: 0.1
  threshold: 3.0
  # Hardly a position comes twice.
  cache_mb: 1.0
inference:
  # Plays differ by a percent in value, which int8 would blur.
  backend: onnx
actors:
  games: 512
  forced_share: 1.0
  earlier_share: 0.2
  taste: 4.0
algo:
  search_value_share: 0.35
  cut_traces: true
  policy_weight: 0.3
learner:
  batch_size: 512
  learning_rate: 2.0e-3
  average_steps: 200
  publish_seconds: 1.5
replay:
  # A loss here is mostly the luck of the draw, and says little of what is left to learn.
  alpha: 0.0
  samples_per_position: 1.5
  min_window: 50000
  window_share: 0.2
  max_mb: 256
curriculum:
  baseline: max-tiles
  threshold: 0.55
  window: 100
evaluation:
  games: 100
  final_games: 200
  simulations: 32
  opponents: [max-tiles, patient, untrained]
