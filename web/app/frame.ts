import { ClientError } from '../../src/sdk/client/errors.ts';
import type { Client } from '../../src/sdk/client/index.ts';
import type { AppPage } from './api.ts';

/** The page keeps its origin for cookies, and may open windows for OAuth consent. It cannot navigate the host. */
const SANDBOX = 'scripts same-origin forms modals downloads popups popups-to-escape-sandbox'.split(' ');

export async function findPage(client: Client, app: string): Promise<AppPage> {
  const pages = await client.apps.list(location.origin);
  const page = pages.find(({ client_id }) => client_id === app) ?? pages.find(({ slug }) => slug === app);
  if (!page) throw new ClientError('not_installed', 'This app is not installed, or has no page that you may open.');
  // A page on the host's own origin could escape the sandbox and read the host's tokens.
  if (page.origin === location.origin) {
    throw new ClientError('app_unavailable', `The app's page must be on another origin than ${location.origin}.`);
  }
  return page;
}

export function frameFor({ name, url }: AppPage): HTMLIFrameElement {
  const frame = document.createElement('iframe');
  frame.title = name;
  frame.part.add('frame');
  frame.sandbox.add(...SANDBOX.map((right) => `allow-${right}`));
  // The page learns from the referrer whose messages to trust.
  frame.referrerPolicy = 'origin';
  frame.src = url;
  return frame;
}
