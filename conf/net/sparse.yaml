kind: sparse
blocks: 1
width: 64
head_width: 64
