mode: uniform
