kind: constraint
blocks: 16
width: 16
