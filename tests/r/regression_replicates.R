# Replicate weights by each method, plausible values and counts. Writes regression_replicates.json.
suppressPackageStartupMessages({library(survey); library(mitools); library(MASS); library(jsonlite)})
set.seed(1)
data <- read.csv("regression_sample.csv")
data$region <- factor(data$region)
terms <- c("age", "trust", "female", "region")
exact <- glm.control(epsilon = 1e-14, maxit = 100)
n <- nrow(data)

# More outcomes: an overdispersed count, and three plausible values.
more <- data.frame(visits = rnbinom(n, size = 1.5, mu = exp(0.4 + 0.4 * data$trust - 0.3 * data$female)))
for (i in 1:3) more[[paste0("pv", i)]] <- round(data$score + rnorm(n, 0, 0.5), 2)
data <- cbind(data, more)

# Each school's factor in each replicate. Neighbouring schools are paired.
schools <- max(data$school)
pair <- (seq_len(schools) + 1) %/% 2
side <- ifelse(seq_len(schools) %% 2 == 1, 1, -1)
signs <- 2 * hadamard(max(pair) + 1) - 1
halves <- signs[pair + 1, ] * side
wide <- 2 * hadamard(schools + 1) - 1
factors <- list(
  brr = 1 + halves,
  fay = 1 + 0.7 * halves,
  jk1 = (1 - diag(schools)) * schools / (schools - 1),
  jk2 = 1 + outer(pair, seq_len(max(pair)), "==") * side,
  sdr = round(1 + 2^-1.5 * (wide[1:schools + 1, ] - wide[c(2:schools, 1) + 1, ]), 4),
  bootstrap = rmultinom(25, schools - 1, rep(1, schools)) * schools / (schools - 1)
)
factors <- lapply(factors, round, 6)
types <- c(brr = "BRR", fay = "Fay", jk1 = "JK1", jk2 = "JK2", sdr = "successive-difference", bootstrap = "bootstrap")

design_of <- function(method) {
  options <- list(
    data = data, weights = ~weight, repweights = factors[[method]][data$school, ] * data$weight,
    type = types[[method]], combined.weights = TRUE, mse = TRUE
  )
  if (method == "fay") options$rho <- 0.3
  if (method == "jk1") options$scale <- (schools - 1) / schools
  suppressWarnings(do.call(svrepdesign, options))
}
families <- list(score = gaussian(), voted = quasibinomial(), visits = quasipoisson())
fit_of <- function(design, outcome, family = families[[outcome]]) {
  suppressWarnings(svyglm(reformulate(terms, outcome), design, family = family, control = exact))
}
table_of <- function(fit) {
  wald <- regTermTest(fit, ~region)
  list(estimate = unname(coef(fit)), se = unname(SE(fit)), df = fit$df.residual, region_p = drop(wald$p))
}

replicated <- lapply(setNames(nm = names(factors)), function(method) {
  design <- design_of(method)
  mean <- svymean(~ age + trust, design)
  c(
    lapply(setNames(nm = names(families)), function(outcome) table_of(fit_of(design, outcome))),
    list(domain = table_of(fit_of(subset(design, eligible == 1), "voted"))),
    list(means = list(estimate = unname(coef(mean)), vcov = matrix(vcov(mean), 2)))
  )
})

each <- lapply(paste0("pv", 1:3), function(outcome) fit_of(design_of("fay"), outcome, gaussian()))
pooled <- MIcombine(each, df.complete = each[[1]]$df.residual)

clustered <- svydesign(ids = ~psu, strata = ~stratum, weights = ~weight, nest = TRUE, data = data)
nb <- glm.nb(reformulate(terms, "visits"), data, control = glm.control(epsilon = 1e-13, maxit = 100))
weighted_nb <- suppressWarnings(glm.nb(
  reformulate(terms, "visits"), data, weights = weight / mean(weight), control = glm.control(1e-13, 100)
))
poisson <- glm(reformulate(terms, "visits"), quasipoisson(), data, control = exact)
squares <- anova(lm(score ~ factor(school), data))[["Mean Sq"]]
sizes <- table(data$school)
usual_size <- (n - sum(sizes^2) / n) / (schools - 1)

writeLines(toJSON(list(
  more = as.list(more),
  factors = factors,
  replicated = replicated,
  plausible = list(estimate = unname(coef(pooled)), se = unname(sqrt(diag(vcov(pooled)))), df = unname(pooled$df)),
  poisson = c(
    table_of(fit_of(suppressWarnings(svydesign(ids = ~1, data = data)), "visits")),
    list(dispersion = summary(poisson)$dispersion, deviance = deviance(poisson))
  ),
  poisson_design = table_of(fit_of(clustered, "visits")),
  negative_binomial = list(
    estimate = unname(coef(nb)), se = unname(sqrt(diag(vcov(nb)))), theta = nb$theta, aic = AIC(nb),
    deviance = deviance(nb), null_deviance = nb$null.deviance
  ),
  negative_binomial_design = table_of(fit_of(clustered, "visits", negative.binomial(weighted_nb$theta))),
  icc = (squares[1] - squares[2]) / (squares[1] + (usual_size - 1) * squares[2])
), auto_unbox = TRUE, digits = I(10)), "regression_replicates.json")
