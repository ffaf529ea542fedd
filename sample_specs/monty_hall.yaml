# Monty Hall: you chose door A, and the host opens another. Should you switch?
#
# The hypotheses say where the car is. Each piece of evidence is one likelihood column.
#
#   bayes update example:monty_hall --data opens_B --fractions
title: Monty Hall
hypotheses: [A, B, C]
evidence:
  # The host never opens your door or the car's, and tosses a coin when he has a choice.
  opens_B: {A: 1/2, B: 0, C: 1}
  opens_C: {A: 1/2, B: 1, C: 0}
