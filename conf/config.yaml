# Defaults are in the settings classes. The game's file tunes them, and each later group beats it.
defaults:
  - _self_
  - game: null
  - net: null
  - search: null
  - mode: null
  - algo: null
  - reward: null
  - curriculum: null
  - replay: null
  - cluster: null
