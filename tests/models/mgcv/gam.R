# Prints mgcv's test error (MSE, or Brier score over both classes) for train.csv and test.csv, whose target is y.
library(mgcv)
train <- read.csv("train.csv", stringsAsFactors = TRUE)
test <- read.csv("test.csv", stringsAsFactors = TRUE)
term <- function(name) {
  distinct <- length(unique(train[[name]]))
  if (is.factor(train[[name]]) || distinct < 4) name else sprintf("s(%s, bs = 'cr', k = %d)", name, min(10, distinct))
}
model <- reformulate(sapply(setdiff(names(train), "y"), term), "y")
classes <- is.factor(train$y)
fit <- gam(model, data = train, method = "REML", family = if (classes) binomial() else gaussian())
truth <- if (classes) as.integer(test$y) - 1 else test$y
cat(format((1 + classes) * mean((predict(fit, test, type = "response") - truth)^2), digits = 8))
