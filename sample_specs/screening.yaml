# A screening test for a rare disease: most positives are false.
#
# After Orloff and Bloom, MIT 18.05, Spring 2014, class 11.
#
#   bayes update example:screening --data positive --tree
title: A screening test
outcomes: [positive, negative]
hypotheses:
  ill: {prior: 0.5%, likelihood: {positive: 99%}}    # the test's sensitivity
  well: {prior: 99.5%, likelihood: {negative: 98%}}  # and its specificity
