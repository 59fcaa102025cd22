import { Agent, OpenAIProvider, programmaticToolCallingTool, Runner, tool, toolSearchTool } from '@openai/agents';
import { FINDS, INSTRUCTIONS, MAX_STEPS, needsApproval, promptOf, toolsOf } from './common.js';

export const label = 'OpenAI Agents SDK';
export const provider = 'openai';

export const dialectFor = ({ scripts }) => ({
  search: (query) => ({ name: 'tool_search', input: { query } }),
  script: scripts && ((code) => ({ name: 'programmatic_tool_calling', input: { code } })),
  scriptSees: (_name, listed) => listed !== undefined,
  ref: (name) => `tools.${name}`,
  fileRows: () => 'tools.read_rows({})',
  valueOf: (result) => result,
});

/** The search is the developer's own, since OpenAI's would keep each tool's name and description in the prompt. */
function searchOver(tools) {
  const stemsOf = (text) =>
    new Set(
      text
        .toLowerCase()
        .match(/[a-z]+/g)
        .map((word) => word.replace(/s$/, '')),
    );
  const names = new Map(tools.map((one) => [one, stemsOf(one.name)]));
  const rarity = (word) => 1 / [...names.values()].filter((words) => words.has(word)).length;
  return toolSearchTool({
    execution: 'client',
    description: 'Finds more tools, by keywords.',
    parameters: { type: 'object', properties: { query: { type: 'string' } }, required: ['query'] },
    execute({ toolCall }) {
      const weights = [...stemsOf(toolCall.arguments.query)].map((word) => [word, rarity(word)]);
      const score = (one) => weights.reduce((sum, [word, weight]) => sum + (names.get(one).has(word) ? weight : 0), 0);
      return tools.toSorted((a, b) => score(b) - score(a)).slice(0, FINDS);
    },
  });
}

/** Its scripts run at OpenAI, and their calls come back to it, where they can wait for approval. */
export function open(job, setup, mock) {
  const modelProvider = new OpenAIProvider({ baseURL: mock.url, apiKey: 'unused', useResponses: true });
  const runner = new Runner({ modelProvider, tracingDisabled: true });
  const isHidden = ({ alwaysLoaded }) => Boolean(setup.search && !alwaysLoaded);
  const define = (one) =>
    tool({
      name: one.name,
      description: one.description,
      parameters: one.inputSchema,
      strict: false,
      deferLoading: isHidden(one),
      needsApproval: needsApproval(one),
      allowedCallers: setup.scripts ? ['direct', 'programmatic'] : undefined,
      execute: async (input) => JSON.stringify(one.run(input)),
    });
  const defined = toolsOf(job, setup).map(define);
  const tools = [
    setup.scripts ? programmaticToolCallingTool() : [],
    setup.search ? searchOver(defined.filter(({ deferLoading }) => deferLoading)) : [],
    defined,
  ].flat();
  const agent = new Agent({ name: 'Assistant', instructions: INSTRUCTIONS, model: mock.name, tools });
  let history = [];
  return {
    async send(turn) {
      let input = [...history, { role: 'user', content: promptOf(turn, setup) }];
      for (let approvals = 0; ; ) {
        const result = await runner.run(agent, input, { maxTurns: MAX_STEPS });
        history = result.history;
        if (result.interruptions.length === 0) return { text: result.finalOutput, approvals };
        approvals += result.interruptions.length;
        for (const asked of result.interruptions) result.state.approve(asked);
        input = result.state;
      }
    },
  };
}
