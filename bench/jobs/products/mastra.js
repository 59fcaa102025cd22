import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Agent } from '@mastra/core/agent';
import { ToolSearchProcessor } from '@mastra/core/processors';
import { createCodeMode, createTool } from '@mastra/core/tools';
import { LocalSandbox } from '@mastra/core/workspace';
import { sdkModel } from '../../lib/peer-kit.js';
import { FINDS, INSTRUCTIONS, MAX_STEPS, needsApproval, promptOf, toolsOf } from './common.js';

export const label = 'Mastra';
export const provider = 'compatible';

export const dialectFor = ({ scripts }) => ({
  search: (query) => ({ name: 'search_tools', input: { query } }),
  script: scripts && ((code) => ({ name: 'execute_typescript', input: { code } })),
  scriptSees: (name, _listed, prompt) => prompt.includes(`external_${name}(`),
  ref: (name) => `external_${name}`,
  fileRows: () => 'external_read_rows({})',
  valueOf: ({ result }) => result,
});

/**
 * Its code mode keeps out a tool that needs approval or waits behind search, so those stay direct.
 * An approval adds nothing to its prompts, so each is counted where the tool runs.
 */
export async function open(job, setup, mock) {
  let approvals = 0;
  function define(one) {
    async function execute(input) {
      if (needsApproval(one)) approvals++;
      return one.run(input);
    }
    return [
      one.name,
      createTool({ id: one.name, description: one.description, inputSchema: one.inputSchema, execute }),
    ];
  }
  const listed = toolsOf(job, setup);
  const isScripted = (one) => setup.scripts && !needsApproval(one) && (!setup.search || one.alwaysLoaded);
  const direct = Object.fromEntries(listed.filter((one) => !isScripted(one)).map(define));
  const workingDirectory = await mkdtemp(join(tmpdir(), 'turnpike-bench-'));
  const code =
    setup.scripts &&
    createCodeMode({
      tools: Object.fromEntries(listed.filter(isScripted).map(define)),
      sandbox: new LocalSandbox({ workingDirectory, env: { PATH: dirname(process.execPath) } }),
    });
  const search = { topK: FINDS, autoLoad: true };
  const agent = new Agent({
    id: 'assistant',
    name: 'Assistant',
    instructions: code ? [INSTRUCTIONS, code.instructions] : INSTRUCTIONS,
    model: await sdkModel(mock),
    tools: { ...(code && { execute_typescript: code.tool }), ...(!setup.search && direct) },
    inputProcessors: setup.search ? [new ToolSearchProcessor({ tools: direct, search, storage: 'context' })] : [],
  });
  const messages = [];
  return {
    async send(turn) {
      approvals = 0;
      messages.push({ role: 'user', content: promptOf(turn, setup) });
      const result = await agent.generate(messages, { maxSteps: MAX_STEPS });
      messages.push(...result.response.messages);
      return { text: result.text, approvals };
    },
    stop: () => rm(workingDirectory, { recursive: true }),
  };
}
