import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, it } from 'vitest';
import { temporaryFolder } from '../../../test/support/turnpike.ts';
import { OPTIONAL_PACKAGES } from './packages.ts';

it('names the versions that are tested', () => {
  const { peerDependencies, devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(devDependencies).toMatchObject(OPTIONAL_PACKAGES);
  expect(Object.keys(peerDependencies)).toEqual(expect.arrayContaining(Object.keys(OPTIONAL_PACKAGES)));
});

/** A copy of the built command, beside links to every package but one. */
function installWithout(missing) {
  const folder = temporaryFolder();
  for (const path of ['package.json', 'dist/command']) cpSync(path, join(folder, path), { recursive: true });
  const [scope] = missing.split('/');
  mkdirSync(join(folder, 'node_modules', scope), { recursive: true });
  const inScope = readdirSync(`node_modules/${scope}`).map((name) => `${scope}/${name}`);
  for (const name of [...readdirSync('node_modules'), ...inScope]) {
    if (name !== scope && name !== missing)
      symlinkSync(resolve('node_modules', name), join(folder, 'node_modules', name));
  }
  return folder;
}

it.each([
  ['@ai-sdk/azure', 'azure/gpt-6', { AZURE_API_KEY: 'key', AZURE_OPENAI_ENDPOINT: 'http://127.0.0.1' }],
  ['@ai-sdk/amazon-bedrock', 'bedrock/nova', { AWS_REGION: 'eu-west-1', AWS_BEARER_TOKEN_BEDROCK: 'key' }],
  ['@aws-sdk/credential-provider-node', 'bedrock/nova', { AWS_REGION: 'eu-west-1', AWS_EC2_METADATA_DISABLED: 'true' }],
  ['@ai-sdk/google-vertex', 'vertex/gemini-3-pro', { GOOGLE_VERTEX_API_KEY: 'key' }],
])('does not start without %s, and says how to install it', (name, model, variables) => {
  const cwd = installWithout(name);
  const env = { TURNPIKE_MODELS: model, TURNPIKE_PORT: '0', ...variables };
  const options = { cwd, env, encoding: 'utf8', timeout: 20_000 };
  const { status, stderr } = spawnSync(process.execPath, ['dist/command/turnpike.js', 'serve'], options);
  expect(stderr).toContain(`Run "npm install ${name}@${OPTIONAL_PACKAGES[name]}"`);
  expect(status).toBe(1);
});
