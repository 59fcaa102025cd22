import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { modelSettingSchema, type ParsedModelSetting } from '../../models/settings.ts';
import { originSchema } from '../../server/config/origins.ts';
import { isUrl } from '../../tools/openapi/settings.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { httpUrlSchema, parseOrRefuse } from '../../util/validation.ts';
import type { Input } from '../terminal/input.ts';
import type { Screen } from '../terminal/screen.ts';
import { type DescribedApi, describeApi } from './api.ts';

const USUAL_MODEL = 'anthropic/claude-sonnet-5-5';
const MCP_ENDPOINT = /\/mcp\/?(\?|$)/i;

export interface InitOptions {
  model?: string;
  spec?: string;
  baseUrl?: string;
  mcpUrl?: string;
  helpFolder?: string;
  helpUrl?: string;
  origin?: string;
  name?: string;
  force?: boolean;
}

export interface Answers {
  model: { id: string; setting: ParsedModelSetting };
  api?: DescribedApi & { baseUrl: string };
  mcpUrl?: string;
  help?: { folder: string; url?: string };
  origin?: string;
}

interface Question<T> {
  /** Names the answer in an error. */
  flag: string;
  text: string;
  given: string | undefined;
  usual?: string;
  /** Throws a `TurnpikeError` if the answer cannot be used. A question without a usual answer may get a blank one. */
  read(answer: string): T | Promise<T>;
}

const refuse = (message: string) => new TurnpikeError('invalid_setting', message);
const readUrl = (answer: string) => parseOrRefuse(httpUrlSchema, answer, 'invalid_setting');
const unlessBlank =
  <T>(read: (answer: string) => T) =>
  (answer: string) =>
    answer ? read(answer) : undefined;

/** A path as it is typed, or dragged into a terminal, where no shell reads it. */
const unquote = (text: string) =>
  text
    .trim()
    .replace(/^(["'])(.*)\1$/, '$2')
    .replace(/^~(?=$|[\\/])/, homedir);

/** Takes each answer from its option, else from `input` if there is one, else the usual one. */
export async function gatherAnswers(options: InitOptions, screen: Screen, input?: Input): Promise<Answers> {
  async function ask<T>({ flag, text, given, usual = '', read }: Question<T>): Promise<T> {
    for (;;) {
      const prompt = `${text}${usual && ` [${usual}]`}: `;
      const typed = given ?? (input ? await input.read(prompt, { mayBeBlank: true }) : '');
      if (typed === undefined && input?.interactive) throw refuse('Nothing was written.');
      try {
        return await read(unquote(typed ?? '') || usual);
      } catch (error) {
        if (!(error instanceof TurnpikeError)) throw error;
        if (given !== undefined || !input?.interactive) throw refuse(`${flag}: ${error.message}`);
        screen.line(error.message, 'red');
      }
    }
  }

  const model = await ask({
    flag: '--model',
    text: 'Model',
    given: options.model,
    usual: USUAL_MODEL,
    read: (id) => ({ id, setting: parseOrRefuse(modelSettingSchema, id, 'invalid_setting', () => '') }),
  });
  const tools = await ask<string | DescribedApi | undefined>({
    flag: '--spec',
    text: 'Your OpenAPI document (a file or URL) or your MCP URL, if any',
    given: options.spec ?? (options.mcpUrl && ''),
    read: unlessBlank((answer) => (isUrl(answer) && MCP_ENDPOINT.test(answer) ? readUrl(answer) : describeApi(answer))),
  });
  const mcpUrl = await ask({
    flag: '--mcp-url',
    text: 'Your MCP URL',
    given: options.mcpUrl ?? (typeof tools === 'string' ? tools : ''),
    read: unlessBlank(readUrl),
  });
  const api = typeof tools === 'object' && {
    ...tools,
    baseUrl: await ask({
      flag: '--base-url',
      text: 'Where the API runs',
      given: options.baseUrl,
      usual: tools.server,
      read: readUrl,
    }),
  };
  const folder = await ask({
    flag: '--help-folder',
    text: 'A folder of help articles, if any',
    given: options.helpFolder,
    read: unlessBlank(readFolder),
  });
  const help = folder && {
    folder,
    url: await ask({
      flag: '--help-url',
      text: 'Where they are published, if anywhere',
      given: options.helpUrl,
      read: unlessBlank(readUrl),
    }),
  };
  const origin = await ask({
    flag: '--origin',
    text: 'Where your pages are served',
    given: options.origin,
    usual: URL.parse(api ? api.baseUrl : (mcpUrl ?? ''))?.origin,
    read: unlessBlank(readOrigin),
  });
  return { model, api: api || undefined, mcpUrl, help: help || undefined, origin };
}

function readFolder(folder: string): string {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) throw refuse(`There is no folder ${folder}.`);
  return folder;
}

/** The address of a page stands for its origin. */
function readOrigin(answer: string): string {
  const origin = isUrl(answer) ? (URL.parse(answer)?.origin ?? answer) : answer;
  parseOrRefuse(originSchema, origin, 'invalid_setting');
  return origin;
}
