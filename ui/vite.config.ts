import { defineConfig } from "vite";

export default defineConfig({
  build: {
    target: "safari16",
    // While a stylesheet loads, WebKit measures new rows as empty, and a virtual list then stays blank.
    cssCodeSplit: false,

    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    rolldownOptions: {
      input: ["index.html", "peek.html"],
      // Libraries mark themselves "use client" for servers, and there is none here.
      checks: { moduleLevelDirective: false },
    },
  },
});
