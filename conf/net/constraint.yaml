kind: constraint
blocks: 16
width: 16
head_width: 16
loops: 0
