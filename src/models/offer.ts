/// <reference lib="es2024.string" />

import type { Log } from '../infra/log.ts';
import type { JsonObject } from '../util/json.ts';
import { steadyNow } from '../util/time.ts';
import { type Aliased, aliasProperties } from './aliases.ts';
import { badRequestReason } from './failure.ts';
import type { ModelTool } from './model.ts';
import { adaptSchema, type Dialect } from './schema.ts';

const LEFT_OUT_MS = 10 * 60_000;
/** How often one step may be sent again with fewer tools. */
const MAX_REFUSALS = 16;

export interface OfferedTool<Encoded> extends Omit<Aliased, 'schema'> {
  name: string;
  /** The tool as the adapter sends it. */
  encoded: Encoded;
  leftOutUntil: number;
}

interface Options<Encoded> {
  modelId: string;
  dialect: Dialect;
  maxTools: number;
  encode(name: string, description: string, schema: JsonObject): Encoded;
  log: Log;
}

/** The tools offered to one model. Each is adapted and encoded once. A tool that the provider refuses is left out. */
export function toolOffer<Encoded>({ modelId, dialect, maxTools, encode, log }: Options<Encoded>) {
  const known = new WeakMap<ModelTool, OfferedTool<Encoded> | null>();
  const overCap = new WeakSet<OfferedTool<Encoded>>();
  const report = (tool: string, reason: string) => log.warn({ model: modelId, tool, reason }, 'tool left out');

  /** Calls `send` with the tools that the provider takes, and again without any that it turns out to refuse. */
  async function withTools<Reply>(
    tools: readonly ModelTool[],
    send: (tools: OfferedTool<Encoded>[]) => Promise<Reply>,
  ) {
    for (let refusals = 0; ; refusals++) {
      const offered = select(tools);
      try {
        return await send(offered);
      } catch (error) {
        const reason = badRequestReason(error) ?? '';
        const refused = toolsNamedIn(reason, offered);
        for (const tool of refused) {
          tool.leftOutUntil = steadyNow() + LEFT_OUT_MS;
          report(tool.name, `the provider refused it: ${reason}`);
        }
        if (refused.length === 0 || refusals === MAX_REFUSALS) throw error;
      }
    }
  }

  function select(tools: readonly ModelTool[]): OfferedTool<Encoded>[] {
    const now = steadyNow();
    const offered: OfferedTool<Encoded>[] = [];
    for (const tool of tools) {
      let adapted = known.get(tool);
      if (adapted === undefined) {
        adapted = adapt(tool);
        known.set(tool, adapted);
      }
      if (adapted === null || adapted.leftOutUntil > now) continue;
      if (offered.length < maxTools) offered.push(adapted);
      else if (!overCap.has(adapted)) {
        overCap.add(adapted);
        report(tool.name, `the provider takes at most ${maxTools} tools`);
      }
    }
    return offered;
  }

  function adapt({ name, description, inputSchema }: ModelTool): OfferedTool<Encoded> | null {
    const adapted = adaptSchema(inputSchema, dialect);
    if ('problem' in adapted) {
      report(name, adapted.problem);
      return null;
    }
    const { schema, toModel, toTool } = aliasProperties(adapted.schema, dialect.propertyName);
    return { name, encoded: encode(name, description.toWellFormed(), schema), toModel, toTool, leftOutUntil: 0 };
  }

  return withTools;
}

/** Providers point at a tool as `tools[26].function.parameters`, `tools.3.custom`, `function_declarations[19]` or by name. */
function toolsNamedIn<Tool extends { name: string }>(reason: string, offered: Tool[]): Tool[] {
  if (!/schema|parameters|description/i.test(reason)) return [];
  const naming = /\b(?:function|tool):? \\?['"`]([\w-]+)|`([\w-]+)` functionDeclaration/gi;
  const names = [...reason.matchAll(naming)].map((match) => match[1] ?? match[2]);
  const named = offered.filter((tool) => names.includes(tool.name));
  if (named.length > 0) return named;
  const position = /function_?declarations/i.test(reason) ? /declarations[[.](\d+)/gi : /\btools[[. ](\d+)/g;
  const indexes = [...reason.matchAll(position)].map((match) => Number(match[1]));
  return offered.filter((_, index) => indexes.includes(index));
}
