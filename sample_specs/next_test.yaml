# Which test to order next? The most informative is not the one worth paying for.
#
# The figures are invented. Losses and costs share one scale.
#
#   bayes decide example:next_test --data exam=abnormal
title: Which test next?
experiments:
  exam: [abnormal, normal]
  blood: [high, low]
  scan: [positive, negative]
hypotheses:
  ill:
    prior: 20%
    likelihood: {exam: {abnormal: 80%}, blood: {high: 98%}, scan: {positive: 75%}}
  well:
    prior: 80%
    likelihood: {exam: {normal: 80%}, blood: {low: 60%}, scan: {negative: 99%}}
decision:
  loss:
    treat: {ill: 10, well: 20}
    wait: {ill: 100, well: 0}
  costs: {exam: 0.5, blood: 1, scan: 3}
