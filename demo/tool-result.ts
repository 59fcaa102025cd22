import type { CallToolResult } from '@modelcontextprotocol/server';

/** A tool's answer. For a failure, throw: the SDK turns the error's message into an `isError` result. */
export const toolResult = (value: object): CallToolResult => ({
  structuredContent: { ...value },
  content: [{ type: 'text', text: JSON.stringify(value) }],
});
