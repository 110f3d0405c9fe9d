# Defaults are in the settings classes. The game's file tunes them, and a chosen group has the last word.
defaults:
  - zerodojo_schema
  - _self_
  - game: ???
  - net: null
  - search: null
  - mode: null
  - algo: null
  - reward: null
  - curriculum: null
  - replay: null
  - cluster: local
