import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';

/** The package's own HTTP entry listens on every interface, so its server is mounted here on loopback. */
const MOUNT = `
import { randomUUID } from 'node:crypto';
import http from 'node:http';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createServer } from '@modelcontextprotocol/server-everything/dist/server/index.js';

const sessions = new Map();
const listener = http.createServer(async (req, res) => {
  let transport = sessions.get(req.headers['mcp-session-id']);
  if (!transport) {
    const onsessioninitialized = (id) => sessions.set(id, transport);
    transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID, onsessioninitialized });
    await createServer().server.connect(transport);
  }
  await transport.handleRequest(req, res);
});
listener.listen(0, '127.0.0.1', () => process.send(listener.address().port));
process.on('disconnect', () => process.exit());
`;

/** The MCP project's reference server, in a process with an empty environment, since one of its tools prints that. */
export async function startReferenceServer(): Promise<{ url: string }> {
  const child = spawn(process.execPath, ['--input-type=module', '--eval', MOUNT], {
    cwd: import.meta.dirname,
    env: {},
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  onTestFinished(() => void child.kill());
  const [port] = await once(child, 'message');
  return { url: `http://127.0.0.1:${port}/mcp` };
}
