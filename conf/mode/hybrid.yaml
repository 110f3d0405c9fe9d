# @package _global_
search:
  follow_forced: true
