kind: attach
