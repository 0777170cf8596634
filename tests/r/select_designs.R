# The design-based AIC and BIC of every model on five terms, under several designs. Writes select_designs.json.
suppressPackageStartupMessages({library(survey); library(jsonlite)})
data <- read.csv("regression_sample.csv", stringsAsFactors = TRUE)
candidates <- c("age", "trust", "female", "region", "income")
data <- data[complete.cases(data[c("voted", "score", candidates)]), ]
subsets <- unlist(lapply(seq_along(candidates), combn, x = candidates, simplify = FALSE), recursive = FALSE)

factors <- outer(seq_len(nrow(data)) %% 20, 0:19, "!=") * 20 / 19

answer <- function(options) {
  column <- function(name) if (!is.null(options[[name]])) reformulate(options[[name]])
  design <- svydesign(ids = if (is.null(options$cluster)) ~1 else column("cluster"), strata = column("strata"),
                      weights = column("weights"), fpc = column("fpc"), data = data, nest = TRUE)
  if (!is.null(options$replicates)) {
    design <- svrepdesign(data = data, weights = ~weight, repweights = data$weight * factors, type = "JK1",
                          scale = 19 / 20, mse = TRUE)
  }
  fit <- function(terms, outcome = "voted", family = quasibinomial()) {
    given <- list(reformulate(terms, outcome), design, family = family, control = glm.control(epsilon = 1e-14))
    # glm keeps the working weights of its last step but one, so it is run again from its own answer.
    model <- do.call(svyglm, c(given, list(start = coef(do.call(svyglm, given)))))
    model$call$start <- NULL
    model
  }
  each <- function(score) setNames(lapply(subsets, score), vapply(subsets, paste, "", collapse = " "))
  maximal <- fit(candidates)
  # R takes a linear model's residual variance to be 1, so the outcome is scaled to make it so.
  spread <- sqrt(deviance(fit(candidates, "score", gaussian())) / nrow(data))
  design$variables$scaled <- data$score / spread
  linear <- fit(candidates, "scaled", gaussian())
  list(
    options = options,
    aic = if (is.null(options$replicates)) each(function(terms) AIC(fit(terms))[["AIC"]]),
    bic = each(function(terms) BIC(fit(terms), maximal = maximal)[["BIC"]]),
    linear_bic = each(function(terms) {
      BIC(fit(terms, "scaled", gaussian()), maximal = linear)[["BIC"]] + nrow(data) * log(2 * pi * spread^2)
    })
  )
}

designs <- list(
  list(weights = "weight"),
  list(weights = "weight", cluster = "school"),
  list(weights = "weight", strata = "stratum", cluster = "psu", fpc = "schools"),
  list(weights = "weight", replicates = "rep*", replicate_method = "jk1")
)
lines <- vapply(lapply(designs, answer), toJSON, "", auto_unbox = TRUE, null = "null", digits = I(12))
writeLines(c("[", paste0(lines, c(rep(",", length(lines) - 1), "")), "]"), "select_designs.json")
