import { defineConfig } from "vite";

export default defineConfig({
  build: {
    target: "safari16",
    // The CSP allows no data URLs, and the files are local, so nothing is gained by inlining or preloading.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    rolldownOptions: { input: ["index.html", "peek.html"] },
  },
});
