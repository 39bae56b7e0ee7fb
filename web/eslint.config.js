import js from "@eslint/js";
import globals from "globals";

// Paths are from the repository's root, where `npm run check` starts ESLint.
export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-shadow": "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["web/static/**"], languageOptions: { globals: globals.browser } },
  { files: ["examples/**"], languageOptions: { globals: globals.node } },
];
