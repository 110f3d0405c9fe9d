kind: inline
