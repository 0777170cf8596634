# Table 1 under several designs, and raked weights. Writes describe.json.
suppressPackageStartupMessages({library(survey); library(mitools); library(jsonlite)})
options(survey.lonely.psu = "adjust")
data <- read.csv("regression_sample.csv", stringsAsFactors = TRUE)
flat <- function(x) unname(as.vector(unlist(x)))

table_one <- function(design) {
  number <- function(name) {
    known <- design[!is.na(design$variables[[name]]), ]
    formula <- reformulate(name)
    all <- svymean(formula, known)
    by <- svyby(formula, ~party, known, svymean)
    spread <- svyby(formula, ~party, known, svyvar)
    test <- regTermTest(svyglm(reformulate("party", name), known), ~party)
    list(mean = flat(c(coef(all), coef(by))), se = flat(c(SE(all), SE(by))),
         sd = sqrt(flat(c(coef(svyvar(formula, known)), coef(spread)))),
         test = flat(c(test$Ftest, test$df, test$ddf, test$p)))
  }
  all <- svymean(~region, design)
  by <- svyby(~region, ~party, design, svymean)
  test <- svychisq(~region + party, design)
  region <- list(mean = c(flat(coef(all)), t(matrix(coef(by), 3))), se = c(flat(SE(all)), t(as.matrix(SE(by)))),
                 test = flat(c(test$statistic, test$parameter, test$p.value)))
  covariances <- matrix(flat(coef(svyvar(~score + age + female, design))), 3)
  pair <- matrix(flat(coef(svyvar(~score + income, design[!is.na(design$variables$income), ]))), 2)
  list(score = number("score"), income = number("income"), region = region,
       r = flat(cov2cor(covariances)), r_income = cov2cor(pair)[1, 2])
}
full <- svydesign(~psu, strata = ~stratum, weights = ~weight, fpc = ~schools, nest = TRUE, data = data)
schools <- svydesign(~school, weights = ~weight, data = data)
designs <- list(
  weights = svydesign(~1, weights = ~weight, data = data),
  full = full,
  domain = subset(full, age > 30 & stratum != 4),
  lonely = svydesign(~school, strata = ~lonely, weights = ~weight, data = data),
  jackknife = as.svrepdesign(schools, type = "JK1", mse = TRUE)
)

draws <- list(data$score, data$score + data$trust / 3, data$score - data$female / 2)
pooled <- MIcombine(lapply(draws, function(pv) svyby(~pv, ~party, update(full, pv = pv), svymean)))

sexes <- data.frame(female = 0:1, Freq = c(48000, 52000))
regions <- data.frame(region = levels(data$region), Freq = c(10000, 20000, 30000, 40000))
parties <- data.frame(party = levels(data$party), Freq = c(50000, 15000, 35000))
cells <- cbind(expand.grid(female = 0:1, region = levels(data$region)), Freq = 1:8 * 1e5 / 36)
raked <- function(margins, targets) {
  weights(rake(designs$weights, margins, targets, control = list(maxit = 200, epsilon = 1e-13)))[1:40]
}
answers <- list(
  designs = lapply(designs, table_one),
  welch = with(oneway.test(income ~ party, data), flat(c(statistic, parameter, p.value))),
  pearson = with(chisq.test(data$region, data$party), flat(c(statistic, parameter, p.value))),
  plausible = list(mean = flat(coef(pooled)), se = flat(SE(pooled))),
  rake = flat(raked(list(~female, ~region, ~party), list(sexes, regions, parties))),
  rake_joint = flat(raked(list(~female + region, ~party), list(cells, parties))),
  post_stratify = flat(weights(postStratify(designs$weights, ~female + region, cells))[1:40])
)
writeLines(toJSON(answers, auto_unbox = TRUE, digits = I(10)), "describe.json")
