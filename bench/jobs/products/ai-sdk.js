import { experimental_codeModeTool as codeModeTool, DIRECT_TOOL_CALL } from '@ai-sdk/code-mode';
import { generateText, jsonSchema, stepCountIs, tool, toolSearch } from 'ai';
import { sdkModel } from '../../lib/peer-kit.js';
import { FINDS, INSTRUCTIONS, MAX_STEPS, needsApproval, promptOf, toolsOf } from './common.js';

const MEGABYTE = 2 ** 20;

export const label = 'AI SDK';
export const provider = 'compatible';

export const dialectFor = ({ scripts }) => ({
  search: (query) => ({ name: 'search', input: { query } }),
  script: scripts && ((js) => ({ name: 'code', input: { js } })),
  scriptSees: (name, _listed, prompt) => new RegExp(`\\b${name}: ?\\(`).test(prompt),
  ref: (name) => `tools.${name}`,
  fileRows: () => 'tools.read_rows({})',
  valueOf: (result) => result,
});

/** Its code mode refuses a tool that needs approval or waits behind search, so those stay direct. */
export async function open(job, setup, mock) {
  const model = await sdkModel(mock);
  const listed = toolsOf(job, setup);
  const defined = listed.map(({ name, description, inputSchema, run, alwaysLoaded }) => [
    name,
    tool({
      description,
      inputSchema: jsonSchema(inputSchema),
      execute: async (input) => run(input),
      deferLoading: setup.search && !alwaysLoaded,
    }),
  ]);
  const executionPolicy = { maxToolOutputBytes: 8 * MEGABYTE, maxInFlightBridgeRequests: 64 };
  const tools = {
    ...(setup.scripts && { code: codeModeTool({ executionPolicy }) }),
    ...(setup.search && { search: toolSearch({ maxResults: FINDS }) }),
    ...Object.fromEntries(defined),
  };
  const isScripted = (one) => !needsApproval(one) && (!setup.search || one.alwaysLoaded);
  const callers = listed.map((one) => [one.name, isScripted(one) ? ['code'] : [DIRECT_TOOL_CALL]]);
  const settings = {
    model,
    tools,
    instructions: INSTRUCTIONS,
    experimental_toolCallers: setup.scripts ? Object.fromEntries(callers) : undefined,
    toolApproval: Object.fromEntries(listed.filter(needsApproval).map(({ name }) => [name, 'user-approval'])),
    stopWhen: stepCountIs(MAX_STEPS),
    telemetry: { isEnabled: false },
  };
  const messages = [];
  return {
    async send(turn) {
      messages.push({ role: 'user', content: promptOf(turn, setup) });
      for (let approvals = 0; ; ) {
        const result = await generateText({ ...settings, messages });
        messages.push(...result.responseMessages);
        const asked = result.content.filter(({ type }) => type === 'tool-approval-request');
        if (asked.length === 0) return { text: result.text, approvals };
        approvals += asked.length;
        messages.push({
          role: 'tool',
          content: asked.map(({ approvalId }) => ({ type: 'tool-approval-response', approvalId, approved: true })),
        });
      }
    },
  };
}
