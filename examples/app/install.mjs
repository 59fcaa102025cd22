import { readFileSync } from 'node:fs';
import { createHostClient } from 'turnpike/host';

const turnpike = createHostClient({
  url: `http://127.0.0.1:${process.env.TURNPIKE_PORT ?? 8787}`,
  hostKey: readFileSync('.turnpike/host-api-key', 'utf8'),
});
const app = await turnpike.apps.create({
  name: 'Notes',
  development: { mcp_url: `http://127.0.0.1:${process.env.PORT ?? 3000}/mcp` },
});
await turnpike.tenant('acme').install(app.client_id, { env: 'development' });
console.log(app.client_id);
