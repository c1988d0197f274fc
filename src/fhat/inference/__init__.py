"""Standard errors, tests, intervals and diagnostics for least squares, logistic and Poisson models."""
