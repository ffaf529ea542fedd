# An ordered probit model of college GPA. It cannot leak.
#
# After W. M. Briggs, "Predictive Case Study 1" (2018). The students are simulated.
#
#   bayes predict example:ordinal --at sat=400,hgpa=1 --at sat=1500,hgpa=4
model: ordinal
outcome: cgpa
predictors: [sat, hgpa]
levels: [0, 1, 2, 3, 4]
# Your own file goes here, as a path from this spec's folder.
data_file: example:students.csv
