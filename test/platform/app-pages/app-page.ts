/**
 * An app's page that speaks the bridge. `tools` is the source of a list of `{name, …, execute}`. Tests read what it
 * has `heard`, and make it `post`.
 */
export const appPage = (tools, body = '') => `<!doctype html><html lang="en"><title>App</title>${body}<script>
  const heard = [];
  const post = (type, fields) => parent.postMessage({ type: 'salesive:' + type, ...fields }, '*');
  const tools = ${tools};
  addEventListener('message', async ({ source, origin, data }) => {
    if (source !== parent || origin !== new URL(document.referrer).origin) return;
    heard.push(data);
    if (data.type !== 'salesive:mcp-call-tool') return;
    const { callId, tool, args } = data;
    try {
      post('mcp-tool-result', { callId, result: await tools.find(({ name }) => name === tool).execute(args) });
    } catch (error) {
      post('mcp-tool-result', { callId, error: error.message });
    }
  });
  post('mcp-register-tools', {
    tools: tools.map(({ execute, ...tool }) => ({ description: 'Does it.', inputSchema: { type: 'object' }, ...tool })),
  });
</script>`;
