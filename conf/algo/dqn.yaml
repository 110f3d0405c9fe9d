# @package _global_
algo:
  kind: dqn
actors:
  forced_share: 1.0
  retries: 0
learner:
  batch_size: 64
  average_steps: 20
replay:
  samples_per_position: 1.0
  min_window: 20000
