# R runs this in place of its own copying, so that the SQLite extension is installed too.
libs <- file.path(R_PACKAGE_DIR, paste0("libs", R_ARCH))
dir.create(file.path(libs, "sqlite"), recursive = TRUE, showWarnings = FALSE)
stopifnot(
  file.copy(Sys.glob(c(paste0("odx", SHLIB_EXT), "symbols.rds")), libs, overwrite = TRUE),
  file.copy("generated/sqlite/odx.so", file.path(libs, "sqlite"), overwrite = TRUE)
)
