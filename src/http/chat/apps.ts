import { z } from 'zod';
import { signPageToken } from '../../oauth/page-tokens.ts';
import { findPage, listPages } from '../../oauth/pages.ts';
import type { Runtime } from '../../runtime.ts';
import { httpUrlSchema } from '../../validation.ts';
import type { App } from '../app.ts';
import { appParams as params } from '../platform/params.ts';

const querystring = z.object({ host: httpUrlSchema.transform((url) => new URL(url).origin).optional() });

/** What a page needs to frame the apps that the visitor's tenant has installed. */
export function appPageRoutes(app: App, runtime: Runtime): void {
  const { store, publicUrl } = runtime;

  app.get('/sveda/apps', { schema: { querystring } }, async ({ visitor, query, headers }) => ({
    apps: await listPages(store.db, visitor, query.host ?? headers.origin ?? new URL(publicUrl()).origin),
  }));

  app.post('/sveda/apps/:client_id/session-token', { schema: { params } }, async ({ visitor, params }) =>
    signPageToken(runtime, await findPage(store.db, visitor, params.client_id), visitor),
  );
}
