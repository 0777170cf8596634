# Table 1 in R's survey, for describe_speed.py. Prints its seconds, without the reading, and each F.
suppressPackageStartupMessages({library(survey); library(jsonlite)})
data <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
start <- proc.time()[["elapsed"]]
design <- svydesign(~psu, strata = ~stratum, weights = ~weight, data = data)
numbers <- grep("^x", names(data), value = TRUE)
factors <- grep("^f", names(data), value = TRUE)
# One call for all the variables is the faster way where nothing is missing.
every <- reformulate(c(numbers, factors))
means <- list(svymean(every, design), svyby(every, ~group, design, svymean))
parts <- c(list(design), lapply(levels(data$group), function(g) design[data$group == g, ]))
variances <- lapply(parts, function(part) sapply(numbers, function(name) svyvar(reformulate(name), part)))
statistics <- c(
  sapply(numbers, function(name) regTermTest(svyglm(reformulate("group", name), design), ~group)$Ftest),
  sapply(factors, function(name) svychisq(reformulate(c(name, "group")), design)$statistic)
)
seconds <- proc.time()[["elapsed"]] - start
cat(toJSON(list(seconds = seconds, statistics = unname(statistics)), auto_unbox = TRUE, digits = NA))
