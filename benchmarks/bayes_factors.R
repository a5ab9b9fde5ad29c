# BayesFactor's lmBF on a trial table of ratings: Rscript bayes_factors.R FILE ITERATIONS
# Prints the seconds taken, then the Bayes factor and its proportional error for each model.
suppressMessages(library(BayesFactor))
arguments <- commandArgs(trailingOnly = TRUE)
trials <- read.csv(arguments[1])
for (name in c("participant", "condition", "x1")) trials[[name]] <- factor(trials[[name]])
set.seed(1)
model <- function(formula) {
  lmBF(formula, trials, whichRandom = "participant", progress = FALSE,
       iterations = as.integer(arguments[2]))
}
seconds <- system.time({
  value <- model(rating ~ x1 + participant)
  additive <- model(rating ~ x1 + condition + participant)
  interaction <- model(rating ~ x1 + condition + x1:condition + participant)
})[["elapsed"]]
factors <- rbind(extractBF(additive / value), extractBF(interaction / value))
cat(seconds, t(factors[c("bf", "error")]), "\n")
