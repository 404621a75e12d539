import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build*/", "dist/", "bindings/", "**/vendor/", "**/*.Rcheck/"] },
  js.configs.recommended,
  {
    files: ["src/report/assets/*.js"],
    languageOptions: { sourceType: "script", globals: { ...globals.browser, Plotly: "readonly" } },
  },
  {
    files: ["tests/**/*.mjs"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
