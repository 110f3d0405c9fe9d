kind: puct
# Visit counts from a handful of simulations make a poor policy target.
cheap_simulations: 24
simulations: 96
