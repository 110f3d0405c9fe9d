kind: alphazero
