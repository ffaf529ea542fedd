version: 1
title: Stored
experiments:
  scan: ['yes', 'no']
  level: []
hypotheses:
  ill:
    prior: 1%
    likelihood:
      scan: {'yes': 90%}
      level: {family: uniform, low: 0, high: 4}
  well:
    prior: 99%
    likelihood:
      scan: {'no': 91%}
      level: {family: uniform, low: 0, high: 2}
evidence:
  hunch: {ill: 3, well: 1}
cuts: [0, 1, 4]
decision:
  loss:
    treat: {ill: 10, well: 30}
    wait: {ill: 100, well: 0}
  costs: {scan: 5}
counts:
  scan: {'yes': 2, 'no': 1}
  hunch: 1
  level: {0.5: 1, 1/3: 1}
