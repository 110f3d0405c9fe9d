# @package net
kind: afterstates
blocks: 2
width: 16
head_width: 96
