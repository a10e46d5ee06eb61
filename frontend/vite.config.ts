import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

export default defineConfig({
  base: "/",
  plugins: [react()],
  build: {
    outDir: "../backend/fuselabel/server/static",
    emptyOutDir: true,
    // The content security policy allows no fonts or scripts as data URLs.
    assetsInlineLimit: 0,
  },
  server: { proxy: { "/api": { target: "http://127.0.0.1:8000", changeOrigin: false } } },
  test: { include: ["src/**/*.test.ts"] },
});
