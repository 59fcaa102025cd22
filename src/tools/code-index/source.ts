import { existsSync } from 'node:fs';
import { z } from 'zod';
import type { SourceLimits } from '../../infra/limits.ts';
import type { Log } from '../../infra/log.ts';
import { cut } from '../../util/text.ts';
import type { Capabilities } from '../capabilities.ts';
import { ToolError } from '../functions/errors.ts';
import { builtinSources, defineTool, FUNCTION_TRAITS } from '../functions/source.ts';
import type { SourceProvider } from '../sources.ts';
import type { SourceTraits } from '../traits.ts';
import { indexPath } from './location.ts';
import { indexReader } from './reader.ts';

const QUERY_CHARS = 500;

export interface CodeTools {
  /** Nothing unless the visitor's policy turns `code` on and there is an index. */
  provider: SourceProvider;
  close(): Promise<void>;
}

/** Source code is the one thing that a token with no policy does not get. */
const mayReadCode = (capabilities: Capabilities): boolean => capabilities.restricted && capabilities.code;

const CODE_TRAITS: SourceTraits = {
  ...FUNCTION_TRAITS,
  results: 'trusted',
  inPolicy: (_tool, capabilities) => mayReadCode(capabilities),
};

const clamp = (value: number, most: number) => Math.min(Math.max(value, 1), most);

export function createCodeTools(dataDir: string, limits: SourceLimits, log: Log): CodeTools {
  const path = indexPath(dataDir);
  const reader = indexReader(path, log);
  const fits = (result: unknown) => JSON.stringify(result).length <= limits.resultChars;

  const search = defineTool({
    name: 'search_code',
    title: 'Search the code',
    description: "Searches this product's source code by keyword, and returns the passages that match best.",
    readOnly: true,
    inputSchema: z.object({
      query: z.string().describe('An identifier, a file name, a message, or a few words that the code would contain.'),
      limit: z.int().optional().describe('How many passages to return, from 1 to 24. The default is 8.'),
    }),
    async run({ query, limit = 8 }, { signal }) {
      const hits = await reader.ask('search', { query: cut(query, QUERY_CHARS), limit: clamp(limit, 24) }, signal);
      const first = (count: number) => ({
        success: true,
        data: { hits: hits.slice(0, count), ...(count < hits.length && { left_out: hits.length - count }) },
      });
      let count = hits.length;
      while (count > 1 && !fits(first(count))) count -= 1;
      return first(count);
    },
  });

  const read = defineTool({
    name: 'read_code_file',
    title: 'Read a source file',
    description: 'Reads part of a source file. To read on, add the length of the answer to its offset.',
    readOnly: true,
    inputSchema: z.object({
      path: z.string().describe('The path as search_code gives it.'),
      offset: z.int().optional().describe('The byte to start at. The default is 0.'),
      length: z.int().optional().describe('How many bytes to read, from 1 to 8000. The default is 4000.'),
    }),
    async run({ path, offset = 0, length = 4_000 }, { signal }) {
      const range = { offset: Math.max(offset, 0), length: clamp(length, 8_000) };
      const data = await reader.ask('read', { path, ...range }, signal);
      if (!data) throw new ToolError('No file with that path is in the index. Use a path that search_code gave.');
      return { success: true, data };
    },
  });

  const sources = builtinSources([search, read], limits, log);
  return {
    provider(visitor, { chatId }) {
      if (!mayReadCode(visitor.capabilities) || !existsSync(path)) return [];
      return [{ ...sources(visitor, chatId), id: 'code', traits: CODE_TRAITS }];
    },
    close: reader.close,
  };
}
