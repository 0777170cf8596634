# Quantile regressions of regression_sample.csv. Writes quantiles.json.
suppressPackageStartupMessages({library(quantreg); library(survey); library(jsonlite)})
data <- read.csv("regression_sample.csv", stringsAsFactors = TRUE)
model <- score ~ age + trust + female + region
x <- model.matrix(model, data)
w <- data$weight
design <- svydesign(~psu, strata = ~stratum, weights = ~weight, nest = TRUE, data = data)

# quantreg knows no designs: svytotal gives the variance of the influence functions, as docs/regression.md defines them.
design_se <- function(fit, tau) {
  r <- round(drop(data$score - x %*% coef(fit)), 9)
  reach <- bandwidth.rq(tau, sum(w)^2 / sum(w^2))
  quartiles <- coef(svyquantile(~r, update(design, r = r), c(0.25, 0.75), qrule = "math"))
  width <- diff(qnorm(tau + c(-1, 1) * reach)) * min(sqrt(cov.wt(cbind(r), w)$cov), diff(quartiles) / 1.34)
  density <- dnorm(r, sd = width)
  density[r == 0] <- weighted.mean(density, w)
  influence <- unname(x %*% solve(crossprod(x, w * density * x)))
  alone <- tau * (1 - tau) * (w * influence)^2
  clustered <- SE(svytotal(influence * (tau - (r < 0)) * (r != 0), design))^2 + colSums(alone[r == 0, ])
  unname(sqrt(pmax(clustered, colSums(alone))))
}

answer <- function(tau) {
  plain <- unname(summary(rq(model, tau, data), se = "ker")$coefficients)
  weighted <- rq(model, tau, data, weights = weight)
  list(quantile = tau, estimate = plain[, 1], se = plain[, 2], p = plain[, 4],
       weighted = unname(coef(weighted)), design_se = design_se(weighted, tau))
}
answers <- lapply(c(0.1, 0.5, 0.9), answer)
writeLines(toJSON(answers, auto_unbox = TRUE, digits = I(12), pretty = TRUE), "quantiles.json")
