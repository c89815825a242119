import { defineConfig } from "vite";

export default defineConfig({
  // The folder works under any path.
  base: "./",
  build: {
    // The page's policy allows no `data:` URL.
    assetsInlineLimit: 0,
    license: { fileName: "licences.md" },
    target: "es2023",
  },
  worker: { format: "es" },
  preview: { host: "127.0.0.1" },
});
