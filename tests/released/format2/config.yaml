format: 2
seed: 0
game:
  name: renju
  size: 9
  start_size: 9
  rule: null
  players: null
  source: null
  params: {}
  version: 1
  behaviour: null
run:
  dir: run
  from_model: null
  from_replay: null
  objective: null
  keep_checkpoints: 3
  keep_every_minutes: null
  log_seconds: 5.0
  stall_seconds: 60.0
  give_up_minutes: 30.0
  tensorboard: false
  callbacks: []
  code: null
stop:
  minutes: null
  steps: 5
cluster:
  kind: inline
  address: auto
  cores: 0
  gpus: 0
net:
  kind: conv
  blocks: 1
  width: 4
  head_width: 32
  attention_heads: 0
  planes: null
  max_pooling: true
  dense_activation: relu
  policy_head: false
  source: null
  params: {}
  loops: 0
search:
  kind: gumbel
  simulations: 4
  cheap_simulations: 2
  full_share: 0.25
  cheap_noise: 1.0
  children: 24
  follow_forced: true
  narrow: true
  temperature: 1.0
  considered: 8
  value_scale: 0.2
  c_puct: 1.4
  noise_share: 0.25
  noise_concentration: 10.0
  cache_mb: 16.0
  replies: 0
  threshold: 6.0
  score_noise: 0.5
actors:
  count: 0
  device: auto
  per_gpu: 4
  lanes: 1
  games: 4
  opening_share: 0.95
  opening_moves: 8
  opening_tries: 1
  cut_off_after: 0
  forced_share: 0.15
  retries: 0
  random_steps: 0
  player_counts: []
inference:
  backend: onnx-int8
  servers: null
  max_batch: 4096
algo:
  kind: alphazero
  search_value_share: 0.3
  policy_weight: 1.0
  cheap_policy_weight: 0.5
  value_weight: 1.0
  auxiliary_weight: 0.2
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
  behaviour: null
learner:
  device: auto
  threads: 0
  builders: null
  workers: 1
  precision: auto
  compile: false
  batch_size: 8
  optimizer: muon
  learning_rate: 0.005
  table_rate_factor: 3.0
  warmup_steps: 50
  half_width_steps: 0
  decay_share: 0.8
  weight_decay: 0.05
  max_gradient_norm: 2.0
  average_steps: 50
  publish_seconds: 3.0
  checkpoint_seconds: 30.0
replay:
  backend: sqlite
  url: null
  max_mb: 128.0
  window_share: 0.2
  min_window: 5000
  min_positions: 20
  alpha: 0.6
  beta: 0.4
  augment: true
  samples_per_position: 3.0
  tolerance: 3.0
curriculum:
  mode: window
  start_level: 1
  top_level: null
  threshold: 0.55
  window: 40
  streak: 5
  easier_share: 0.1
  exploration_boost: 1.5
  boost_episodes: 500
  baseline: patterns
  breed: false
  bred_threshold: 0.7
evaluation:
  every_seconds: 90.0
  share: 0.2
  games: 40
  final_games: 2
  simulations: 4
  pool: 0
  opponents:
  - random
wandb:
  mode: disabled
  project: zerodojo
  entity: null
  group: null
  name: null
  tags: []
  id: null
