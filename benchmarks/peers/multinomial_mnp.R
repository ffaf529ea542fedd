# A multinomial probit with other priors, so its answers are not comparable; only its time is.
suppressMessages(library(MNP))
rows <- read.csv(commandArgs(TRUE)[1])
rows$level <- factor(floor(rows$y + 0.5))
set.seed(1)
fit <- mnp(level ~ x0 + x1, data = rows, n.draws = 2000, p.var = 6.25)
print(predict(fit, newdata = rows[1:2, ], type = "prob")$p)
