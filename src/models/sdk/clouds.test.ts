import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock';
import { createAzure } from '@ai-sdk/azure';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { AWS_KEYS, frame, startBedrock } from '../../../test/support/models/bedrock.ts';
import { startCloud } from '../../../test/support/models/cloud.ts';
import { USAGE } from '../../../test/support/models/rules.ts';
import { answered, callsOf, connect, textOf, tool, user } from '../../../test/support/models/step.ts';
import { listen } from '../../../test/support/oauth.ts';
import { startTurnpike, temporaryFolder } from '../../../test/support/turnpike.ts';

const IMAGE = { mediaType: 'image/png', data: Buffer.from('\x89PNG\r\n\x1a\n', 'latin1').toString('base64') };
const CALLS = [{ name: 'refund', input: { id: 1 } }];
const thinkThenCall = (_request, index) => (index === 0 ? { reasoning: 'Hm.', calls: CALLS } : { text: ['Do', 'ne.'] });

/** Two steps: an image that leads to reasoning and a call, and the call's result. */
async function converse(setting, env = {}) {
  const { step, seen } = await connect(setting, { env });
  const [question, tools] = [{ ...user('hi'), images: [IMAGE] }, [tool('refund')]];
  const first = await step({ messages: [question], tools });
  const second = await step({ messages: [question, answered(first)], tools });
  expect([seen.reasoning, callsOf(first), textOf(second), second.usage]).toMatchObject(['Hm.', CALLS, 'Done.', USAGE]);
}

function fileWith(content) {
  const path = join(temporaryFolder(), 'file');
  writeFileSync(path, content);
  return path;
}

describe('Azure', () => {
  const env = (baseUrl) => ({ AZURE_OPENAI_ENDPOINT: `${baseUrl}/`, AZURE_OPENAI_API_KEY: 'azure-key' });
  const fromCode = (baseUrl) => createAzure({ baseURL: `${baseUrl}/openai/v1`, apiKey: 'azure-key' })('support');

  it.each([
    ['by its id', () => ({ id: 'azure/support' })],
    ['from code', (baseUrl) => ({ model: fromCode(baseUrl) })],
  ])("%s gets what OpenAI's own route gets", async (_way, settingAt) => {
    const { baseUrl, arrivals, requests, refusals } = await startCloud('openai', thinkThenCall);
    const providerOptions = { azure: { reasoningEffort: 'high' } };
    await converse({ ...settingAt(baseUrl), baseModel: 'gpt-6.1-sol', providerOptions }, env(baseUrl));
    expect(refusals).toEqual([]);
    expect(arrivals[0]).toMatchObject({ url: '/openai/v1/responses', headers: { 'api-key': 'azure-key' } });
    expect(requests[1]).toMatchObject({
      images: [IMAGE],
      body: {
        model: 'support',
        store: false,
        prompt_cache_key: expect.any(String),
        reasoning: { effort: 'high', summary: 'auto' },
      },
    });
    expect(JSON.stringify(requests[1].body.input[0])).toContain('prompt_cache_breakpoint');
  });
});

describe('Bedrock', () => {
  const CLAUDE = 'eu.anthropic.claude-sonnet-5-5-v1:0';
  const CACHE_POINT = { cachePoint: { type: 'default' } };
  const env = (baseUrl) => ({ AWS_ENDPOINT_URL_BEDROCK_RUNTIME: baseUrl, AWS_REGION: 'eu-west-1' });
  const fromCode = (baseURL) =>
    createAmazonBedrock({ baseURL, region: 'eu-west-1', accessKeyId: 'AKIATEST', secretAccessKey: 'test-secret' })(
      CLAUDE,
    );

  async function start(respond, name = CLAUDE, setting = {}) {
    const mock = await startBedrock(respond);
    const given = { id: `bedrock/${name}`, apiKey: 'bedrock-key', ...setting };
    return { ...mock, ...(await connect(given, { env: env(mock.baseUrl) })) };
  }

  it.each([
    ['by its id', () => `bedrock/${CLAUDE}`],
    ['from code', fromCode],
  ])("%s gives Claude what Anthropic's own route does", async (_way, settingAt) => {
    const { baseUrl, requests } = await startBedrock(thinkThenCall);
    await converse(settingAt(baseUrl), { ...env(baseUrl), ...AWS_KEYS });
    const { body, url, signer } = requests[1];
    expect([url, signer]).toEqual([
      `/model/${encodeURIComponent(CLAUDE)}/converse-stream`,
      'AKIATEST eu-west-1/bedrock/aws4_request',
    ]);
    expect(body).toMatchObject({
      system: [{ text: 'Be brief.' }, CACHE_POINT],
      inferenceConfig: { maxTokens: 128_000 },
      additionalModelRequestFields: {
        thinking: { type: 'adaptive', block_binding: { prefix_mismatch_behavior: 'drop_block' } },
      },
      messages: [
        { content: [{ image: { format: 'png', source: { bytes: IMAGE.data } } }, { text: 'hi' }, CACHE_POINT] },
        {
          content: [
            { reasoningContent: { reasoningText: { text: 'Hm.', signature: 'signed' } } },
            { toolUse: CALLS[0] },
          ],
        },
        { content: [{ toolResult: { content: [{ text: 'done' }] } }, CACHE_POINT] },
      ],
    });
  });

  it('treats an inference profile as its base model', async () => {
    const arn = 'arn:aws:bedrock:eu-west-1:1:application-inference-profile/abc';
    const { step, requests } = await start(() => 'Hi', arn, { baseModel: 'claude-haiku-4-5' });
    await step();
    expect(requests[0].body).toMatchObject({
      inferenceConfig: { maxTokens: 64_000 },
      additionalModelRequestFields: { thinking: { type: 'enabled', budget_tokens: 4096 } },
    });
  });

  it("sends another vendor's model none of Claude's fields", async () => {
    const { step, requests } = await start(() => 'Hi', 'meta.llama3-3-70b-instruct-v1:0');
    await step();
    expect(JSON.stringify(requests[0].body)).not.toMatch(/cachePoint|thinking|maxTokens/);
  });

  it('still shows past calls when no tools are offered', async () => {
    const { baseUrl, requests } = await startBedrock(thinkThenCall);
    const turnpike = await startTurnpike({ models: [`bedrock/${CLAUDE}`], env: { ...env(baseUrl), ...AWS_KEYS } });
    expect((await (await turnpike.visitor()).say('hi')).text).toBe('Done.');
    expect(requests[1].body.toolConfig).toBeUndefined();
    expect(JSON.stringify(requests[1].body.messages)).toContain('refund');
  });

  it("keeps a session's token out of the log", async () => {
    const quote = ({ headers }) => ({ status: 403, body: { message: `token:${headers['x-amz-security-token']}` } });
    const { baseUrl } = await startBedrock(quote);
    const variables = { ...env(baseUrl), ...AWS_KEYS, AWS_SESSION_TOKEN: 'session-secret' };
    const { step, logs } = await connect(`bedrock/${CLAUDE}`, { env: variables });
    await expect(step()).rejects.toMatchObject({ code: 'llm_error' });
    expect(JSON.stringify(logs)).toContain('token:[key]');
  });

  it('takes a long reply of small frames, but no frame that is too large', async () => {
    const padding = frame('messageStart', { role: 'assistant', p: 'x'.repeat(50_000) });
    const end = frame('messageStop', { stopReason: 'end_turn' });
    const hi = frame('contentBlockDelta', { contentBlockIndex: 0, delta: { text: 'Hi' } });
    const long = Buffer.concat([...Array(100).fill(padding), hi, end]);
    const endless = Buffer.concat([padding, Buffer.from([1, 0, 0, 0])]);
    const { step } = await start((_request, index) => ({
      raw: (response) => (index ? response.write(endless) : response.end(long)),
    }));
    expect(textOf(await step())).toBe('Hi');
    await expect(step()).rejects.toMatchObject({ explanation: 'The reply passed the limit on one event.' });
  });

  it('reads an exception inside the stream', async () => {
    const throttled = frame('throttlingException', { message: 'Too many requests, please wait.' }, 'exception');
    const { models } = await start(() => ({ raw: (response) => response.end(throttled) }));
    const request = { instructions: '', messages: [user('hi')], tools: [], signal: new AbortController().signal };
    await expect(models[0].stream(request, () => {})).rejects.toMatchObject({ code: 'rate_limited' });
  });

  it("assumes a pod's role, through Turnpike's own connections", async () => {
    const credentials = `<AccessKeyId>ASIAROLE</AccessKeyId><SecretAccessKey>test-secret</SecretAccessKey><SessionToken>session</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>`;
    const result = `<AssumeRoleWithWebIdentityResult><Credentials>${credentials}</Credentials></AssumeRoleWithWebIdentityResult>`;
    const sts = await listen((_request, response) =>
      response.end(`<AssumeRoleWithWebIdentityResponse>${result}</AssumeRoleWithWebIdentityResponse>`),
    );
    const variables = {
      AWS_EC2_METADATA_DISABLED: 'true',
      AWS_CONFIG_FILE: fileWith(''),
      AWS_SHARED_CREDENTIALS_FILE: fileWith(''),
      AWS_ROLE_ARN: 'arn:aws:iam::1:role/assistant',
      AWS_WEB_IDENTITY_TOKEN_FILE: fileWith('pod-token'),
      AWS_ENDPOINT_URL_STS: sts.replace('127.0.0.1', 'localhost'),
    };
    for (const name of Object.keys(process.env).filter((name) => name.startsWith('AWS_'))) vi.stubEnv(name, undefined);
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
    onTestFinished(() => vi.unstubAllEnvs());
    const { baseUrl, requests } = await startBedrock(() => 'Hi');
    const resolve = vi.fn(async () => ['127.0.0.1']);
    const turnpike = await startTurnpike({ models: [`bedrock/${CLAUDE}`], env: env(baseUrl), network: { resolve } });
    expect((await (await turnpike.visitor()).say('hi')).text).toBe('Hi');
    expect(requests[0]).toMatchObject({
      signer: expect.stringContaining('ASIAROLE'),
      headers: { 'x-amz-security-token': 'session' },
    });
    expect(resolve.mock.calls).toEqual([['localhost']]);
  });
});

describe('Vertex', () => {
  const PLACE = '/v1/projects/shop/locations/europe-west4/publishers';

  /** Credentials of a workload, which Google's library exchanges for an access token on loopback. */
  async function signInAt(baseUrl) {
    const issued = [];
    const token_url = await listen((_request, response) => {
      const token = { access_token: `ya29.${issued.push(1)}`, expires_in: 3600, token_type: 'Bearer' };
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(token));
    });
    vi.stubEnv('NO_PROXY', '127.0.0.1');
    onTestFinished(() => vi.unstubAllEnvs());
    const credentials = {
      type: 'external_account',
      audience: '//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/pool/providers/one',
      subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
      token_url,
      credential_source: { file: fileWith('pod-token') },
    };
    return {
      GOOGLE_APPLICATION_CREDENTIALS: fileWith(JSON.stringify(credentials)),
      GOOGLE_CLOUD_PROJECT: 'shop',
      GOOGLE_CLOUD_LOCATION: 'europe-west4',
      GOOGLE_VERTEX_BASE_URL: baseUrl,
    };
  }

  it("gives Gemini what Google's own route does, and signs in once", async () => {
    const { baseUrl, arrivals, requests, refusals } = await startCloud('google', thinkThenCall);
    const providerOptions = { vertex: { labels: { team: 'support' } } };
    await converse({ id: 'vertex/gemini-3-pro', providerOptions }, await signInAt(baseUrl));
    expect(refusals).toEqual([]);
    expect(arrivals[1]).toMatchObject({
      url: `${PLACE}/google/models/gemini-3-pro:streamGenerateContent?alt=sse`,
      headers: { authorization: 'Bearer ya29.1' },
    });
    expect(requests[1]).toMatchObject({
      images: [IMAGE],
      body: { labels: { team: 'support' }, generationConfig: { thinkingConfig: { includeThoughts: true } } },
    });
    expect(JSON.stringify(requests[1].body)).not.toContain('skip_thought_signature');
  });

  it("gives Claude what Anthropic's own route does, and no Google API key", async () => {
    const { baseUrl, arrivals, requests, refusals } = await startCloud('anthropic', thinkThenCall);
    await converse('vertex/claude-sonnet-5-5', { ...(await signInAt(baseUrl)), GOOGLE_VERTEX_API_KEY: 'for-gemini' });
    expect(refusals).toEqual([]);
    expect(arrivals[1]).toMatchObject({
      url: `${PLACE}/anthropic/models/claude-sonnet-5-5:streamRawPredict`,
      headers: { authorization: 'Bearer ya29.1' },
    });
    expect(requests[1]).toMatchObject({
      images: [IMAGE],
      body: { max_tokens: 128_000, thinking: { type: 'adaptive' }, system: [{ cache_control: { type: 'ephemeral' } }] },
    });
  });

  it('takes an API key in place of a project', async () => {
    const { baseUrl, arrivals } = await startCloud('google', thinkThenCall);
    await converse({ id: 'vertex/gemini-3-pro', baseUrl }, { GOOGLE_VERTEX_API_KEY: 'express' });
    expect(arrivals[0]).toMatchObject({
      url: '/v1/publishers/google/models/gemini-3-pro:streamGenerateContent?alt=sse',
      headers: { 'x-goog-api-key': 'express' },
    });
  });
});
