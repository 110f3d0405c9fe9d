kind: sparse
