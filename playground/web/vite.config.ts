import { defineConfig } from "vite";

export default defineConfig({
  // The folder works under any path.
  base: "./",
  // The page's policy allows no `data:` URL.
  build: { assetsInlineLimit: 0, target: "es2023" },
  worker: { format: "es" },
  preview: { host: "127.0.0.1" },
});
