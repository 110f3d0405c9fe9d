# @package _global_
# The network makes every move, forced ones too.
search:
  follow_forced: false
