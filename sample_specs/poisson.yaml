# Counts with an exposure: coronary deaths among British doctors.
#
# Doll and Hill's study (1966), as tabled by Breslow and Day (1987). Age is the middle of a ten-year band.
#
#   bayes update example:poisson
#   bayes predict example:poisson --at age=60,smoker=yes,years=1000
model: poisson
outcome: deaths
predictors: [smoker, age, age^2]
exposure: years
data_file: example:doctors.csv
