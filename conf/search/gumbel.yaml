kind: gumbel
