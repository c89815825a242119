// Serves the built folder for the length of a run: on a free port, and under a path, as a host may.

import { preview } from "vite";

export default async function serve(): Promise<() => Promise<void>> {
  const server = await preview({ base: "/some/path/", preview: { port: 0 } });
  process.env.PLAYGROUND_URL = server.resolvedUrls?.local[0];
  return () => server.close();
}
