import { findProvider } from '@pydantic/genai-prices';
import { expect, it } from 'vitest';
import { connect } from '../../test/support/models/step.ts';

const literal = (text) => text.toLowerCase().replace(/[.*+?^${}()|[\]\\]/g, '\\$&');

function patternOf(match) {
  if (match.or) return match.or.map(patternOf).join('|');
  if (match.and) return `^${match.and.map((part) => `(?=.*(?:${patternOf(part)}))`).join('')}`;
  if (match.equals) return `^${literal(match.equals)}$`;
  if (match.starts_with) return `^${literal(match.starts_with)}`;
  if (match.ends_with) return `${literal(match.ends_with)}$`;
  return match.regex ?? literal(match.contains);
}

function windowsOf(providerIds, keeps) {
  const models = providerIds.flatMap((providerId) => findProvider({ providerId }).models);
  const wanted = models.filter(({ id, context_window }) => context_window && !NOT_FOR_CHAT.test(id) && keeps(id));
  return Object.fromEntries(wanted.map(({ match, context_window }) => [patternOf(match), context_window]));
}

const NOT_FOR_CHAT = /embed|audio|realtime|transcribe|tts|sonic|live|image|voxtral/;
const isClosed = (id) => /claude|gemini|gpt-(\d|chat)|^o\d|^codex/.test(id);
const isOpen = (id) => !isClosed(id);

// Loading the package costs 18 MB, so Turnpike ships this extract. After an upgrade, `vitest --update` rewrites it.
it('has the table of the installed @pydantic/genai-prices', async () => {
  const table = {
    anywhere: windowsOf(['anthropic', 'openai', 'google'], isClosed),
    'aws.bedrock': windowsOf(['aws'], isOpen),
    deepseek: windowsOf(['deepseek'], isOpen),
    groq: windowsOf(['groq'], isOpen),
    mistral_ai: windowsOf(['mistral'], isOpen),
    x_ai: windowsOf(['x-ai'], isOpen),
  };
  await expect(`${JSON.stringify(table, null, 2)}\n`).toMatchFileSnapshot('context-windows.json');
});

it.each([
  ['anthropic/claude-sonnet-5-5', {}, 1_000_000],
  ['anthropic/claude-haiku-4-5-20251001', {}, 200_000],
  ['anthropic/claude-sonnet-5-5', { contextTokens: 50_000 }, 50_000],
  ['openai/gpt-6.1-sol', {}, 1_050_000],
  ['openai/gpt-4', {}, 8_192],
  ['google/gemini-2.5-pro', {}, 1_048_576],
  ['azure/support', {}, 128_000],
  ['azure/support', { baseModel: 'gpt-5.4' }, 1_050_000],
  ['bedrock/eu.anthropic.claude-opus-4-6-v1', { region: 'eu-west-1' }, 1_000_000],
  ['bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0', { region: 'us-east-1' }, 200_000],
  ['bedrock/us.amazon.nova-pro-v1:0', { region: 'us-east-1' }, 300_000],
  ['vertex/claude-haiku-4-5@20251001', { region: 'global', project: 'shop' }, 200_000],
  ['compatible/anthropic/claude-sonnet-4.6', {}, 1_000_000],
  ['compatible/gpt-5.6', {}, 1_050_000],
  ['compatible/openai/gpt-5.6:nitro', {}, 1_050_000],
  ['compatible/gpt-oss-120b', {}, 128_000],
  ['compatible/openai/gpt-oss-120b', { baseUrl: 'https://api.groq.com/openai/v1' }, 131_072],
])('%s with %j has a window of %i tokens', async (id, setting, contextTokens) => {
  const { models } = await connect({ id, apiKey: 'key', baseUrl: 'http://127.0.0.1', ...setting });
  expect(models).toMatchObject([{ contextTokens }]);
});
