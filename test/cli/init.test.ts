import { exec } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { runCommand } from '../support/command.ts';
import { startModel } from '../support/model.ts';
import { fileWith, startRestApi, TICKETS } from '../support/rest-api.ts';
import { obey } from '../support/shop.ts';
import { HOST_KEY, spawnTurnpike, temporaryFolder } from '../support/turnpike.ts';

const settingsIn = (folder) => parse(readFileSync(join(folder, 'turnpike.yaml'), 'utf8'));

describe('turnpike init', () => {
  it('writes settings, and prints a mint, with which the API is called', async () => {
    const folder = temporaryFolder();
    const document = { ...TICKETS, servers: [{ url: '/v1' }] };
    const [model, api] = await Promise.all([startModel(obey), startRestApi(() => ({ body: document }))]);
    const { stdout } = await runCommand(folder, ['init', '--model', model.setting.id, '--spec', `${api.url}/openapi`]);
    expect(stdout).toContain('<script src="http://127.0.0.1:8787/turnpike-chat.js" defer></script>');
    expect(settingsIn(folder).corsOrigins).toEqual([api.url]);

    const { TURNPIKE_MODELS, ...env } = model.env;
    const turnpike = await spawnTurnpike(env, folder);
    mkdirSync(turnpike.dataDir, { recursive: true });
    fileWith(HOST_KEY, 'host-api-key', turnpike.dataDir);
    const mint = /curl .*?-d [^\n]*/s.exec(stdout)[0].replace('http://127.0.0.1:8787', turnpike.url);
    const minted = await promisify(exec)(mint, { cwd: folder, env: { PATH: process.env.PATH } });
    await turnpike.withToken(JSON.parse(minted.stdout).token).say('listTickets {}');
    expect(api.requests.at(-1)).toMatchObject({
      url: '/v1/tickets',
      headers: { authorization: 'Bearer API-TOKEN-OF-THIS-USER' },
    });
  });

  it('prints the address that the environment gives the server', async () => {
    const env = { TURNPIKE_PORT: '9123' };
    const { stdout } = await runCommand(temporaryFolder(), ['init', '--model', 'openai/any'], { env });
    expect(stdout).toContain('curl http://127.0.0.1:9123/sveda/embed/token');
    expect(stdout).toContain('src="http://127.0.0.1:9123/turnpike-chat.js"');
  });

  it('asks, and takes from the document its name, its server and the header for its key', async () => {
    const folder = temporaryFolder();
    mkdirSync(join(folder, 'help pages'));
    const components = { securitySchemes: { key: { type: 'apiKey', in: 'header', name: 'X-Desk-Key' } } };
    fileWith({ ...TICKETS, components, servers: [{ url: 'https://desk.example/api' }] }, 'openapi.json', folder);
    const answers = ['', ' openapi.json ', '', '"help pages"', 'https://desk.example/help', 'https://app.example/home'];
    const { stdout } = await runCommand(folder, ['init'], { input: answers.join('\r\n') });
    expect(settingsIn(folder)).toEqual({
      models: ['anthropic/claude-sonnet-5-5'],
      hostName: 'Helpdesk',
      corsOrigins: ['https://app.example'],
      apis: [{ name: 'Helpdesk', spec: 'openapi.json', baseUrl: 'https://desk.example/api', auth: 'X-Desk-Key' }],
    });
    expect(stdout).toContain("turnpike knowledge sync 'help pages' --base-url https://desk.example/help");
    expect(stdout).toContain('Set ANTHROPIC_API_KEY');
  });

  it('puts an MCP URL into the mint, and replaces a file only when told to', async () => {
    const folder = temporaryFolder();
    const init = (...args) => runCommand(folder, ['init', '--mcp-url', 'http://127.0.0.1:3000/mcp', ...args]);
    expect((await init('--model', 'openai/a')).stdout).toContain('"host_mcp_url":"http://127.0.0.1:3000/mcp"');
    expect((await init('--model', 'openai/b')).stderr).toContain('turnpike.yaml is already here');
    expect(settingsIn(folder).models).toEqual(['openai/a']);
    await init('--model', 'openai/b', '--force');
    expect(settingsIn(folder).models).toEqual(['openai/b']);
  });

  it.each([
    [['--model', 'gpt'], '--model: Found the model "gpt"'],
    [['--spec', 'gone.json'], '--spec: The document is not at'],
    [['--spec', 'openapi.json'], '--base-url: must be a URL'],
    [['--help-folder', 'openapi.json'], '--help-folder: There is no folder'],
  ])('writes nothing for %j', async (args, problem) => {
    const folder = temporaryFolder();
    fileWith(TICKETS, 'openapi.json', folder);
    expect(await runCommand(folder, ['init', ...args])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(problem),
    });
    expect(existsSync(join(folder, 'turnpike.yaml'))).toBe(false);
  });
});
