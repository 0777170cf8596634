# Nested models, regressions by group and simple slopes. Writes blocks_groups_slopes.json.
suppressPackageStartupMessages({library(survey); library(jsonlite)})
data <- read.csv("regression_sample.csv", stringsAsFactors = TRUE)
design <- svydesign(~psu, strata = ~stratum, weights = ~weight, nest = TRUE, data = data)
blocks <- list("age", c("trust", "female"), "region")
families <- list(score = gaussian(), voted = quasibinomial())

nested <- function(outcome) lapply(seq_along(blocks), function(k) {
  formula <- reformulate(unlist(blocks[1:k]), outcome)
  before <- reformulate(c("1", unlist(blocks[seq_len(k - 1)])), outcome)
  plain <- if (outcome == "score") {
    test <- anova(lm(before, data), lm(formula, data))
    list(statistic = test$F[2], p = test$`Pr(>F)`[2], r2 = summary(lm(formula, data))$r.squared)
  } else {
    fit <- glm(formula, binomial, data)
    test <- anova(glm(before, binomial, data), fit, test = "LRT")
    list(statistic = test$Deviance[2], p = test$`Pr(>Chi)`[2], r2 = 1 - fit$deviance / fit$null.deviance)
  }
  test <- regTermTest(svyglm(formula, design, family = families[[outcome]], epsilon = 1e-14), blocks[[k]])
  list(plain = plain, design = list(statistic = test$Ftest[1], p = test$p[1], df_residual = test$ddf))
})

groups <- function(outcome) {
  fit <- function(formula, design) svyglm(formula, design, family = families[[outcome]], epsilon = 1e-14)
  each <- lapply(0:1, function(value) {
    own <- coef(summary(fit(reformulate(c("age", "trust"), outcome), subset(design, female == value))))
    list(estimate = own[, 1], se = own[, 2], p = own[, 4])
  })
  both <- fit(reformulate("female * (age + trust)", outcome), design)
  difference <- svycontrast(both, c("female:trust" = 1))
  list(each = each, trust_difference = (coef(difference)[[1]] / SE(difference)[[1]])^2)
}

slopes <- function(outcome) {
  fit <- svyglm(reformulate("age + trust * region", outcome), design, family = families[[outcome]], epsilon = 1e-14)
  lapply(levels(data$region), function(level) {
    x <- model.matrix(~ age + trust * region, transform(data, region = factor(level, levels(region))))
    step <- as.numeric(colnames(x) %in% c("trust", paste0("trust:region", level)))
    effect <- function(b) weighted.mean(fit$family$mu.eta(x %*% b), data$weight) * sum(step * b)
    nudges <- diag(1e-6, length(step))
    gradient <- apply(nudges, 1, function(h) (effect(coef(fit) + h) - effect(coef(fit) - h)) / 2e-6)
    list(at = level, estimate = effect(coef(fit)), se = SE(svycontrast(fit, gradient))[[1]])
  })
}

answers <- sapply(names(families), simplify = FALSE, function(outcome) {
  list(nested = nested(outcome), groups = groups(outcome), slopes = slopes(outcome))
})
write_json(answers, "blocks_groups_slopes.json", digits = NA, auto_unbox = TRUE)
