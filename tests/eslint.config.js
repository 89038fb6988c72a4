import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["output/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { eqeqeq: "error", "no-shadow": "error", "prefer-const": "error" },
  },
];
