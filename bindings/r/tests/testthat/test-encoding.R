height <- "gr\u00f6\u00dfe"
male <- "m\u00e4nnlich"
well <- "unauff\u00e4llig"
columns <- c(id = "schl\u00fcssel", outcome = "pr\u00fcfung")

first <- patients()
second <- patients(seed = 2L)

# The table, with `spell` applied to all its text.
german <- function(spell = identity, as_labels = identity, table = first) {
  table$patient <- as_labels(spell(paste0("\u00c4", table$patient)))
  table$sex <- as_labels(spell(ifelse(table$sex == "male", male, "weiblich")))
  table$diagnosis <- as_labels(spell(ifelse(table$diagnosis == "healthy", well, "diabetes")))
  names(table)[c(1L, 4L, 8L)] <- spell(c(columns[["id"]], height, columns[["outcome"]]))
  table
}

fit_german <- function(table, spell = identity) {
  odx_fit(table,
    id = spell(columns[["id"]]), outcome = spell(columns[["outcome"]]),
    weights = stats::setNames(2, spell(height)), method = "knn", threads = 2L
  )
}

reference <- fit_german(german())
expected <- odx_score(reference, german(table = second))

# Few systems have a Latin-1 locale installed, so one is compiled.
local_ctype <- function(name, scope = parent.frame()) {
  if (name == "latin1") {
    folder <- withr::local_tempdir(.local_envir = scope)
    command <- paste("localedef -i de_DE -f ISO-8859-1", shQuote(file.path(folder, name)))
    status <- suppressWarnings(system(command, ignore.stdout = TRUE, ignore.stderr = TRUE))
    testthat::skip_if(status != 0L, "no Latin-1 locale can be compiled")
    withr::local_envvar(LOCPATH = folder)
  }
  withr::local_locale(c(LC_CTYPE = name), .local_envir = scope)
}

# Each locale, and how read.csv() gives the text of a file there.
in_latin1 <- function(text) unmarked(iconv(text, "UTF-8", "latin1"))
settings <- list(
  "a UTF-8 file in the C locale" = list("C", unmarked),
  "marked text in the C locale" = list("C", identity),
  "a UTF-8 file in Latin-1" = list("latin1", unmarked),
  "a Latin-1 file in Latin-1" = list("latin1", in_latin1)
)

for (setting in names(settings)) {
  locale <- settings[[setting]][[1L]]
  spell <- settings[[setting]][[2L]]

  test_that(paste("cells, levels, names, options and formulas hold for", setting), {
    local_ctype(locale)
    expect_identical(fit_german(german(spell), spell)$bytes, reference$bytes)
    for (as_labels in c(identity, factor)) {
      july <- german(spell, as_labels, second)
      scores <- odx_score(reference, july)
      expect_identical(scores[-2L], expected[-2L])
      expect_identical(scores$id, july[[1L]])
      expect_identical(odx_score(reference, july, id = july[[1L]][[7L]])$row, 7L)
      retained <- quietly(odx_cbr_retain(fit_german(german(spell, as_labels), spell), july))
      expect_length(levels(as.factor(predict(retained, type = "best"))), 2L)
    }
    table <- german(spell)
    symbol <- as.name(as_native(spell(height)))
    expect_setequal(describe(fit_quietly(eval(bquote(~ .(symbol) + age)), table))$features, c(
      height, "age"
    ))
    cooks_d <- unname(stats::cooks.distance(stats::lm(hct ~ hgb + sex, patients())))
    for (formula in c(bquote(hct ~ .(symbol) + sex), bquote(hct ~ I(.(symbol)) + sex))) {
      expect_equal(odx_influence(eval(formula), table, id = names(table)[[1L]])$cooks_d, cooks_d)
    }
    expect_error(odx_score(reference, table[-4L]), height, fixed = TRUE)
    expect_error(odx_fit(eval(bquote(~ .(symbol))), table[-4L]), height, fixed = TRUE)
  })

  test_that(paste("names of files and of stored models hold for", setting), {
    local_ctype(locale)
    withr::local_dir(withr::local_tempdir())
    on_disk <- if (locale == "C") unmarked(male) else spell(male)
    odx_save(reference, spell(male))
    expect_identical(lapply(dir(), charToRaw), list(charToRaw(on_disk)))
    expect_identical(odx_load(spell(male))$bytes, reference$bytes)
    expect_error(odx_load(spell(well)), well, fixed = TRUE, class = "odx_error_io")
    odx_report(reference, file = spell(male), title = spell(well), rows = 1L)
    page <- readBin(on_disk, "raw", 1e7)
    expect_length(grepRaw(charToRaw(paste0("<title>", well)), page, fixed = TRUE), 1L)
    connection <- local_database()
    odx_save(reference, connection, spell(male))
    expect_identical(odx_load(connection, male)$bytes, reference$bytes)
  })
}

test_that("in the C locale, ids and outcomes equal those of the table that they came from", {
  for (spell in c(unmarked, identity)) {
    for (as_labels in c(identity, factor)) {
      table <- german(spell, as_labels)
      stored <- serialize(fit_german(table, spell), NULL)
      withr::with_locale(c(LC_CTYPE = "C"), {
        classes <- odx_cbr_classify(unserialize(stored))
        expect_identical(classes$id, table[[1L]])
        expect_gt(mean(classes$best == table[[8L]]), 0.95)
        shares <- predict(unserialize(stored), type = "prob")
        expect_true(all(table[[8L]] %in% colnames(shares)))
      })
    }
  }
})

test_that("bytes that the locale cannot account for are refused, not read as escapes", {
  for (locale in c("C", "C.UTF-8")) {
    withr::local_locale(c(LC_CTYPE = locale))
    table <- german()
    table$sex <- in_latin1(table$sex)
    expect_error(odx_score(reference, table), "not UTF-8", class = "odx_error_data")
  }
})
