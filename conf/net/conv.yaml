kind: conv
blocks: 3
width: 32
