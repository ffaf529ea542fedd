# Three kinds of coin: which did you draw, and how will it land next?
#
# A drawer holds two fair coins, one that lands heads with probability 0.6, and one with 0.9.
# After Orloff and Bloom, MIT 18.05, class 12.
#
#   bayes update example:coins --data H
title: Three kinds of coin
outcomes: [H, T]
hypotheses:
  # T is left out of each row, so it takes the rest.
  A: {prior: 1/2, likelihood: {H: 0.5}}
  B: {prior: 1/4, likelihood: {H: 0.6}}
  C: {prior: 1/4, likelihood: {H: 0.9}}
