# A yes-or-no outcome from a frequency table: who survived the Titanic.
#
# The counts are from R. J. M. Dawson, "The 'Unusual Episode' Data Revisited" (1995).
#
#   bayes update example:logistic --query 'sex[male] < 0'
#   bayes predict example:logistic --at class=3rd,sex=female,age=adult
model: logistic
outcome: survived
predictors: [class, sex, age]
count_column: people
data_file: example:titanic.csv
