import { defineConfig } from "vite";

export default defineConfig({
  build: {
    target: "safari16",

    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    rolldownOptions: {
      input: ["index.html", "peek.html"],
      // Libraries mark themselves "use client" for servers, and there is none here.
      checks: { moduleLevelDirective: false },
    },
  },
});
