# A coin of unknown bias, on a grid of 101 values.
#
#   bayes update example:coin_bias --counts H=140,T=110 --query 'p>0.5'
title: A coin's bias
outcomes: [H, T]
parameters:
  # Without the grid, the update would be in closed form.
  p: {grid: {from: 0, to: 1, points: 101}, prior: {family: beta, a: 2, b: 2}}
likelihood: {H: p}
