import { isDeepStrictEqual } from 'node:util';
import { APP_TRAITS } from '../../platform/apps/traits.ts';
import { CONNECTOR_TRAITS, CUSTOM_TRAITS } from '../../platform/connectors/server.ts';
import type { Case, CaseTool, Recording } from '../../platform/evals/case.ts';
import type { Settings } from '../../server/config/settings.ts';
import { FUNCTION_TRAITS, inMcpForm } from '../../tools/functions/source.ts';
import { buildListing } from '../../tools/listing.ts';
import { CONFIGURED_SERVER_TRAITS, HOST_TRAITS } from '../../tools/mcp/sources.ts';
import { PAGE_TRAITS } from '../../tools/page/source.ts';
import type { CallOutcome, Source, Tool } from '../../tools/source.ts';
import type { SourceTraits } from '../../tools/traits.ts';
import { TurnpikeError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';

/** By the first word of a tool's `source`. */
const TRAITS: Record<string, SourceTraits> = {
  host: HOST_TRAITS,
  server: CONFIGURED_SERVER_TRAITS,
  app: APP_TRAITS,
  connector: CONNECTOR_TRAITS,
  custom: CUSTOM_TRAITS,
  builtin: FUNCTION_TRAITS,
  page: { ...PAGE_TRAITS, browserDecides: false },
};

/** The sources that a case describes. They have no `call` yet. Throws if a definition cannot be offered. */
export function describedSources({ tools, serverInstructions }: Case, { limits, hostName }: Settings): Source[] {
  return [...new Set(tools.map(({ source }) => source))].map((ruleName) => {
    const [kind = '', slug] = ruleName.split(':');
    const traits = Object.hasOwn(TRAITS, kind) ? TRAITS[kind] : undefined;
    if (!traits) throw new TurnpikeError('invalid_setting', `tools: there is no kind of source "${kind}"`);
    const own = tools.filter(({ source }) => source === ruleName);
    const prefix = own.every(({ name }) => name.startsWith(`${slug}__`)) ? slug : undefined;
    const unprefixed = (tool: CaseTool) => (prefix ? { ...tool, name: tool.name.slice(prefix.length + 2) } : tool);
    const instructions = ruleName === 'host' ? serverInstructions : undefined;
    const listing = buildListing(own.map(unprefixed).map(inMcpForm), { limits: limits.host, prefix }, instructions);
    const dropped = listing.changes.find(({ action }) => action === 'dropped');
    if (dropped) throw new TurnpikeError('invalid_setting', `tools: ${dropped.tool}: ${dropped.message}`);
    const { resultChars } = traits.thirdParty ? limits.apps : limits.host;
    const name = ruleName === 'host' ? hostName : (slug ?? kind);
    return { id: ruleName, ruleName, name, traits, address: ruleName, resultChars, list: async () => listing };
  });
}

/** Answers one run's calls from its case's recordings. */
export class Recordings {
  /** The calls that had no recording. */
  readonly missed: { tool: string; input: JsonObject }[] = [];
  readonly #recordings: readonly Recording[];
  readonly #used = new Set<Recording>();

  constructor(recordings: readonly Recording[]) {
    this.#recordings = recordings;
  }

  /**
   * The same tools, cut off from whatever ran them. Only the fields that describe a source are copied, so that no
   * function of the real one but `list` can be reached.
   */
  standInFor(source: Source): Source {
    const { id, traits, ruleName, name, address, resultChars } = source;
    const call = async (tool: Tool, input: JsonObject) => this.#answer(tool.name, input);
    // A case may describe a tool that the configuration has too, which is no cause for a warning.
    const onToolDropped = () => {};
    return {
      id,
      traits,
      ruleName,
      name,
      address,
      resultChars,
      list: (options) => source.list(options),
      call,
      onToolDropped,
    };
  }

  /** Recordings of the same call are used in order, and the last of them repeats. */
  #answer(tool: string, input: JsonObject): CallOutcome {
    const fitting = this.#recordings.filter(
      (recording) => recording.tool === tool && (!recording.arguments || isDeepStrictEqual(recording.arguments, input)),
    );
    const recording = fitting.find((candidate) => !this.#used.has(candidate)) ?? fitting.at(-1);
    if (!recording) {
      this.missed.push({ tool, input });
      return { kind: 'failed', error: 'The tool is not available for these arguments.' };
    }
    this.#used.add(recording);
    if (recording.error === undefined) return { kind: 'ok', value: recording.result ?? null };
    return { kind: recording.unknown ? 'lost' : 'failed', error: recording.error };
  }
}
