import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "fuzz/", ".drivers/", "isoshade-out/"] },
  js.configs.recommended,
  // Dawn gives Node.js the names of WebGPU, and the tests of pages hold code for a browser.
  { files: ["**/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  { files: ["src/**/*.js"], languageOptions: { globals: globals.browser, sourceType: "script" } },
  // A report's script sets this on `globalThis`.
  { files: ["reports/**/*.mjs"], languageOptions: { globals: { gpu: "readonly" } } },
];
