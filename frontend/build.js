import { rm } from "node:fs/promises";
import { build } from "esbuild";

const outdir = "beatcast_frontend/static";

await rm(outdir, { recursive: true, force: true });
await build({
  entryPoints: {
    main: "src/main.tsx",
    theme: "src/theme.ts",
    style: "src/styles/index.css",
    icon: "src/icon.svg",
  },
  outdir,
  bundle: true,
  splitting: true,
  format: "esm",
  target: "es2022",
  minify: true,
  legalComments: "linked",
  loader: { ".woff2": "file", ".svg": "copy" },
  logLevel: "warning",
});
