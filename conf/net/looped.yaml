kind: constraint
blocks: 2
width: 32
head_width: 16
loops: 6
