# Seeded weekly visits. Each patient has a level in each test, and hct follows hgb.
visits <- function(patients = 150L, each = 8L, seed = 1L) {
  withr::local_seed(seed)
  rows <- patients * each
  own <- function(mean, sd) rep(stats::rnorm(patients, mean, sd), each = each)
  hgb <- round(own(14, 1.3) + stats::rnorm(rows, 0, 0.5), 1L)
  data.frame(
    patient = rep(sprintf("P%d-%04d", seed, seq_len(patients)), each = each),
    date = as.Date("2024-01-01") + 7L * seq_len(each),
    weight = round(exp(own(4.3, 0.17) + stats::rnorm(rows, 0, 0.01)), 1L),
    hgb = hgb,
    hct = round(3 * hgb + stats::rnorm(rows, 0, 0.4), 1L),
    potassium = round(own(4.3, 0.25) + stats::rnorm(rows, 0, 0.2), 2L),
    creatinine = round(exp(own(0, 0.3) + stats::rnorm(rows, 0, 0.05)), 2L)
  )
}

# Visits with a trait that sets the height, a state that comes and goes, and a rare event.
with_categories <- function(patients = 150L, seed = 1L) {
  table <- visits(patients, seed = seed)
  withr::local_seed(seed)
  own <- function(values) rep(values, each = 8L)
  rows <- nrow(table)
  table$sex <- own(rep_len(c("female", "male"), patients))
  level <- own(stats::rnorm(patients, 163, 7)) + 13 * (table$sex == "male")
  table$height <- round(level + stats::rnorm(rows, 0, 0.4), 1L)
  table$fasting <- sample(c("yes", "no"), rows, replace = TRUE)
  table$fever <- stats::rbinom(rows, 1L, 0.05)
  table
}

as_lines <- function(wide) {
  tests <- setdiff(names(wide), c("patient", "date"))
  data.frame(
    patient = wide$patient, date = wide$date,
    test = rep(tests, each = nrow(wide)), value = unlist(wide[tests], use.names = FALSE)
  )
}

fit_visits <- function(table, ...) fit_quietly(table, id = "patient", time = "date", ...)
fit_lines <- function(table, ...) fit_visits(table, names_from = "test", values_from = "value", ...)

children <- function() {
  withr::local_seed(1L)
  table <- data.frame(id = rep(paste0("c", 1:40), each = 10L), age = 3:12)
  level <- rep(stats::rnorm(40L, 0, 6), each = 10L)
  table$height <- round(78 + 6 * table$age + level + stats::rnorm(400L, 0, 0.4), 1L)
  table
}

shuffled <- function(table, seed = 1L) {
  withr::local_seed(seed)
  `rownames<-`(table[sample(nrow(table)), ], NULL)
}

# New patients in no order, with all that could go wrong if a patient were parted.
messy_visits <- function() {
  table <- visits(60L, seed = 2L)
  table$patient <- as.character(rep(1:60, each = 8L))
  table$weight[seq(4L, 480L, by = 40L)] <- 1.25 * table$weight[seq(4L, 480L, by = 40L)]
  table$potassium[seq(7L, 480L, by = 60L)] <- 99
  table$hgb[[100L]] <- 141
  table <- rbind(table, table[c(10L, 200L, 333L), ])
  spelling <- rep_len(c("%s", " %s", "%s.0", "%s\u00a0", "\t%s.00 "), nrow(table))
  table$patient <- sprintf(spelling, table$patient)
  table$patient[41:64] <- c(NA, "", "NA")
  table$patient[65:72] <- "007"
  table$line <- seq_len(nrow(table))
  shuffled(table)
}

staged <- function(lines) {
  lines$stage <- ifelse(lines$patient > "P1-0030", "early", "late")
  lines
}

stored_stages <- function(fit, rows) as.character(quietly(odx_cbr_competence(fit))$outcome[rows])
