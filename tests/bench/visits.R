# How well history finds wrong results and mixed-up visits, and how often it raises an alarm on
# clean ones. Usage: Rscript tests/bench/visits.R DATA_DIR
library(odx)
records <- new.env()
sys.source("tests/bench/support/records.R", records)
data_dir <- commandArgs(trailingOnly = TRUE)[[1L]]

slips <- list(
  decimal = function(value, known) value * sample(c(10, 0.1), 1L),
  unit = function(value, known) value * sample(c(2.2, 2.54, 18), 1L)^sample(c(-1, 1), 1L),
  code = function(value, known) sample(c(0, 999, -1), 1L),
  other_patient = function(value, known) {
    stats::quantile(known, if (value > stats::median(known)) 0.05 else 0.95, names = FALSE)
  }
)

scores <- function(fit, lines) suppressMessages(odx_score(fit, lines))
or_least <- function(values) replace(values, is.na(values), -Inf)

# The share of about 2,000 spoiled results that score above 99.8% of the clean ones.
caught <- function(fit, past, new) {
  known <- split(past$value, past$test)
  limit <- stats::quantile(or_least(scores(fit, new)$score), 0.998)
  mean(replicate(ceiling(2e5 / nrow(new)), {
    at <- sample(nrow(new), nrow(new) / 100)
    new$value[at] <- mapply(
      function(slip, value, test) slip(value, known[[test]]),
      sample(slips, length(at), replace = TRUE), new$value[at], new$test[at]
    )
    or_least(scores(fit, new)$score)[at] > limit
  }))
}

# The AUC with which a visit of six or more results, replaced by another patient's, is told from the
# true ones.
mixed_up <- function(fit, new) {
  visits <- split(seq_len(nrow(new)), paste(new$patient, new$time))
  visits <- visits[lengths(visits) >= 6L]
  first <- vapply(visits, `[`, 1L, 1L)
  doubt <- function(lines) or_least(-scores(fit, lines)$p_same_patient)
  mixed <- unlist(replicate(6L, simplify = FALSE, {
    pairs <- matrix(sample(length(visits), 2 * ceiling(0.03 * length(visits))), ncol = 2L)
    pairs <- pairs[new$patient[first[pairs[, 1L]]] != new$patient[first[pairs[, 2L]]], ]
    sizes <- lengths(visits[pairs[, 2L]])
    moved <- new[unlist(visits[pairs[, 2L]]), ]
    moved[c("patient", "time")] <- new[rep(first[pairs[, 1L]], sizes), c("patient", "time")]
    doubt(rbind(moved, new[-unlist(visits[pairs[, 1L]]), ]))[cumsum(sizes)]
  }))
  true <- doubt(new)[first]
  (mean(rank(c(mixed, true))[seq_along(mixed)]) - (length(mixed) + 1) / 2) / length(true)
}

measure <- function(results) {
  set.seed(1L)
  patients <- unique(results$patient)
  is_past <- results$patient %in% sample(patients, 0.6 * length(patients))
  past <- results[is_past, ]
  new <- results[!is_past, ]
  fit <- records$fit_records(past)
  c(
    caught = caught(fit, past, new), mixed_up_auc = mixed_up(fit, new),
    alarms_in_1000 = 1000 * mean(scores(fit, new)$outlier, na.rm = TRUE)
  )
}

print(round(sapply(records$real_records(data_dir), measure), 3L))

# Each new patient with over two visits gets another category at one of them. This gives the shares
# of those visits that are flagged with that column as their feature, and with another.
wrong_category <- function(table, id, time, column) {
  rowMeans(vapply(1:5, FUN.VALUE = c(named = 0, misnamed = 0), function(seed) {
    set.seed(seed)
    patients <- unique(table[[id]])
    is_past <- table[[id]] %in% sample(patients, 0.6 * length(patients))
    fit <- suppressMessages(odx_fit(table[is_past, ], id = id, time = time))
    new <- table[!is_past, ]
    visits <- split(seq_len(nrow(new)), as.character(new[[id]]))
    pick <- function(values) values[sample(length(values), 1L)]
    rows <- vapply(visits[lengths(visits) > 2L], pick, 1L)
    known <- unique(table[[column]])
    for (row in rows) new[[column]][row] <- pick(known[known != new[[column]][row]])
    found <- scores(fit, new)[rows, ]
    is_named <- found$feature %in% column
    c(mean(found$outlier & is_named), mean(found$outlier & !is_named))
  }))
}

liver <- survival::pbcseq[names(survival::pbcseq) != "futime"]
print(round(digits = 3L, cbind(
  pbcseq_sex = wrong_category(liver, "id", "day", "sex"),
  pbcseq_treatment = wrong_category(liver, "id", "day", "trt"),
  pbcseq_stage = wrong_category(liver, "id", "day", "stage"),
  epil_treatment = wrong_category(MASS::epil, "subject", "period", "trt"),
  chick_diet = wrong_category(as.data.frame(datasets::ChickWeight), "Chick", "Time", "Diet")
)))

growth <- records$read_records(data_dir, "growth")
names(growth) <- c("line", "patient", "test", "time", "sex", "value")
cpu <- system.time({
  score <- odx_score(records$fit_records(growth[-1L], threads = 1L), threads = 1L)$score
})
cat(sprintf("growth: fitted and scored in %.2f CPU seconds\n", cpu[["user.self"]]))
verdicts <- file.path(data_dir, "records", "growthcleanr.csv.gz")
if (file.exists(verdicts)) {
  verdicts <- utils::read.csv(verdicts)
  verdict <- verdicts$verdict[match(growth$line, verdicts$id)]
  is_wrong <- !grepl("Include|Same-Day|Carried|Missing|Too-Many", verdict)
  above <- score[is_wrong] > stats::quantile(score[verdict == "Include"], 0.995)
  cat(sprintf("growth: %.3f of growthcleanr's errors are above 99.5%% of the rest\n", mean(above)))
}
