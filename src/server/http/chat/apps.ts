import { z } from 'zod';
import { signPageToken } from '../../../platform/oauth/page-tokens.ts';
import { findPage, listPages } from '../../../platform/oauth/pages.ts';
import { httpUrlSchema } from '../../../util/validation.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { appParams as params } from '../platform/params.ts';

const querystring = z.object({ host: httpUrlSchema.transform((url) => new URL(url).origin).optional() });

/** What a page needs to frame the apps that the visitor's tenant has installed. */
export function appPageRoutes(app: App, runtime: Runtime): void {
  const { store, publicUrl, settings } = runtime;
  const { callTimeoutMs, resultChars, offeredBytes } = settings.limits.apps;
  const limits = { call_timeout_ms: callTimeoutMs, result_chars: resultChars, tools_chars: offeredBytes };

  app.get('/sveda/apps', { schema: { querystring } }, async ({ visitor, query, headers }) => {
    const pages = await listPages(store.db, visitor, query.host ?? headers.origin ?? new URL(publicUrl()).origin);
    return { apps: pages.map((page) => ({ ...page, limits })) };
  });

  app.post('/sveda/apps/:client_id/session-token', { schema: { params } }, async ({ visitor, params }) =>
    signPageToken(runtime, await findPage(store.db, visitor, params.client_id), visitor),
  );
}
