# The experiment of Szczepaniak and Duraj (2018), on 2,000 people of survival::flchain with 12
# planted outliers. Each figure is a mean over ten draws. It reads nothing from the data folder.
# Usage: Rscript tests/bench/paper.R
library(odx)
source("tests/bench/support/cases.R")
labs <- c("kappa", "lambda", "creatinine")
features <- c("age", labs)
planted <- 1:12
people <- na.omit(survival::flchain[c(features, "death")])
people[labs] <- log(people[labs])

with_outliers <- function(table) {
  table$kappa[1:2] <- table$kappa[1:2] + log(100) # a slipped decimal point
  table$creatinine[3:4] <- table$creatinine[3:4] + log(88.4) # other units
  table$kappa[5:8] <- quantile(table$kappa, 0.99) # each possible, but not together
  table$lambda[5:8] <- quantile(table$lambda, 0.01)
  table$death[9:12] <- 0L # usual only among those who died
  table$age[9:12] <- 96:99
  table
}

declined_by_bayes <- function(table, by, ...) {
  groups <- if (is.null(by)) integer(nrow(table)) else table[[by]]
  unsplit(lapply(split(table, groups), function(group) {
    cases <- odx_fit(group, outcome = "death", classifier = "bayes", ...)
    odx_cbr_classify(cases)$status == "no_precedent"
  }), groups)
}

# Each gives one flag a row. `by` is NULL for procedure (A), and the outcome for (B).
methods <- list(
  regression = function(table, by) {
    odx_influence(table, response = "kappa", features = features[-2L], by = by)$outlier
  },
  bayes = declined_by_bayes,
  `bayes, normal` = function(table, by) declined_by_bayes(table, by, density = "normal"),
  distance = function(table, by) {
    odx_score(odx_fit(table, method = "db", features = features, by = by))$outlier
  }
)

detection <- function(flags) {
  is_planted <- seq_along(flags) %in% planted
  c(
    found = sum(flags[is_planted]), `false alarms` = sum(flags[!is_planted]),
    sensitivity = mean(flags[is_planted]), specificity = mean(!flags[!is_planted]),
    accuracy = mean(flags == is_planted), error = mean(flags != is_planted)
  )
}

classification_error <- function(past, today, ...) {
  cases <- odx_fit(past, outcome = "death", ...)
  mean(odx_cbr_classify(cases, today)$best != today$death)
}

mean_over_draws <- function(measure) {
  colMeans(do.call(rbind, lapply(1:10, function(seed) {
    set.seed(seed)
    chosen <- sample(nrow(people), 2000L)
    suppressMessages(measure(people[chosen, ], people[-chosen, ]))
  })))
}

runs <- expand.grid(procedure = c("A", "B"), method = names(methods), stringsAsFactors = FALSE)[2:1]
found <- as.data.frame(t(mapply(function(method, procedure) {
  by <- if (procedure == "B") "death"
  mean_over_draws(function(past, today) detection(methods[[method]](with_outliers(past), by)))
}, runs$method, runs$procedure, USE.NAMES = FALSE)))
found[1:2] <- lapply(found[1:2], sprintf, fmt = "%.1f")
print_markdown("Outliers found, of 12 among 2,000", cbind(runs, found))

classifiers <- c("regression", "bayes", "distance")
errors <- t(vapply(classifiers, function(classifier) {
  mean_over_draws(function(past, today) {
    error_of <- function(...) classification_error(..., today = today, classifier = classifier)
    c(
      `none planted` = error_of(past),
      `12 planted` = error_of(with_outliers(past)),
      `12 planted, drop_outliers` = error_of(with_outliers(past), drop_outliers = TRUE)
    )
  })
}, numeric(3L)))
print_markdown(
  "Classification error on the other people",
  data.frame(classifier = classifiers, errors, check.names = FALSE),
  digits = 4L
)
