// The command that the conformance suite starts. It hands the scenario to the test, and ends when that has played it.
const { HAND_OVER_URL, MCP_CONFORMANCE_CONTEXT = '{}' } = process.env;
const body = JSON.stringify({ ...JSON.parse(MCP_CONFORMANCE_CONTEXT), url: process.argv.at(-1) });
await fetch(HAND_OVER_URL, { method: 'POST', body });
