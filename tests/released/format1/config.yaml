format: 1
seed: 0
game:
  name: connect4
  size: null
  start_size: null
run:
  dir: run
  from_model: null
  keep_checkpoints: 2
  log_seconds: 5.0
  stall_seconds: 60.0
  give_up_minutes: 30.0
  tensorboard: false
stop:
  minutes: null
  steps: 5
cluster:
  kind: inline
  address: auto
net:
  kind: conv
  blocks: 1
  width: 4
  head_width: 4
  attention_heads: 0
search:
  kind: gumbel
  simulations: 4
  cheap_simulations: 32
  full_share: 0.25
  children: 32
  follow_forced: true
  narrow: false
  temperature: 1.0
  considered: 16
  value_scale: 0.2
  c_puct: 1.4
  noise_share: 0.25
  noise_concentration: 10.0
  cache_mb: 16.0
actors:
  count: 0
  per_gpu: 4
  lanes: 1
  games: 4
  opening_share: 0.9
  opening_moves: 14
  forced_share: 0.25
  retries: 0
inference:
  backend: auto
algo:
  kind: alphazero
  search_value_share: 0.6
  policy_weight: 1.0
  cheap_policy_weight: 0.5
  value_weight: 1.0
  auxiliary_weight: 0.3
  epsilon_decay: 0.995
  epsilon_floor: 0.01
  epsilon_boost: 0.3
reward:
  shaped: false
  step: 0.5
  empty_share: 0.0
  candidate: 0.05
  naked_single: 2.0
  solved: 100.0
  failed: -100.0
  illegal: -0.5
  discount: 0.95
  scale: 200.0
  function: null
learner:
  device: auto
  threads: 0
  workers: 1
  precision: auto
  compile: false
  batch_size: 8
  optimizer: muon
  learning_rate: 0.003
  warmup_steps: 50
  decay_share: 0.5
  weight_decay: 0.05
  max_gradient_norm: 2.0
  average_steps: 50
  publish_seconds: 3.0
  checkpoint_seconds: 30.0
replay:
  backend: sqlite
  url: null
  max_mb: 128.0
  window_share: 0.4
  min_window: 20000
  min_positions: 20
  alpha: 0.6
  beta: 0.4
  augment: true
  samples_per_position: 4.0
  tolerance: 3.0
curriculum:
  mode: window
  start_level: 1
  top_level: null
  threshold: 0.9
  window: 200
  streak: 5
  easier_share: 0.1
  exploration_boost: 1.5
  boost_episodes: 500
  baseline: rollouts
evaluation:
  every_seconds: 60.0
  games: 40
  final_games: 2
  simulations: 16
  opponents:
  - random
wandb:
  mode: disabled
  project: zerodojo
  entity: null
  group: null
