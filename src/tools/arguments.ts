import { Ajv2020 } from 'ajv/dist/2020.js';
import type { JsonObject } from '../json.ts';
import type { Tool } from './source.ts';

export function checkArguments(tool: Tool, input: JsonObject): { input: JsonObject } | { error: string } {
  const ajv = new Ajv2020({ strict: false, meta: false, validateSchema: false, validateFormats: false });
  return ajv.validate(tool.inputSchema, input) ? { input } : { error: ajv.errorsText() };
}
