// With Turnpike running, and TURNPIKE_CORS_ORIGINS=http://localhost:5173 among its settings:
//   TURNPIKE_HOST_API_KEY=… npx vite examples/ai-sdk
// HOST_MCP_URL and HOST_MCP_TOKEN attach your MCP server.
const { TURNPIKE_URL = 'http://127.0.0.1:8787', TURNPIKE_HOST_API_KEY, HOST_MCP_URL, HOST_MCP_TOKEN } = process.env;

/** Stands in for your backend, which mints a token for the user who is signed in. */
async function mint(_request, response) {
  const minted = await fetch(`${TURNPIKE_URL}/sveda/embed/token`, {
    method: 'POST',
    headers: { authorization: `Bearer ${TURNPIKE_HOST_API_KEY}`, 'content-type': 'application/json' },
    body: JSON.stringify({
      tenant_id: 'example',
      visitor_id: 'ada',
      host_mcp_url: HOST_MCP_URL,
      host_mcp_token: HOST_MCP_TOKEN,
    }),
  });
  response.writeHead(minted.status, { 'content-type': 'application/json' }).end(await minted.text());
}

export default {
  define: { 'import.meta.env.TURNPIKE_URL': JSON.stringify(TURNPIKE_URL) },
  server: { cors: false },
  plugins: [
    {
      name: 'token',
      configureServer({ middlewares }) {
        middlewares.use('/token', (request, response, fail) => mint(request, response).catch(fail));
      },
    },
  ],
};
