# R runs this in place of its own copying, so that the SQLite extension is installed too.
libs <- file.path(R_PACKAGE_DIR, paste0("libs", R_ARCH))
dir.create(file.path(libs, "sqlite"), recursive = TRUE, showWarnings = FALSE)
name <- paste0("odx", SHLIB_EXT)
stopifnot(
  file.copy(Sys.glob(c(name, "symbols.rds")), libs, overwrite = TRUE),
  file.copy(file.path("generated/sqlite", name), file.path(libs, "sqlite"), overwrite = TRUE)
)
