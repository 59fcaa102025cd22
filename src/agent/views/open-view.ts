// A view's page and other resources. They are read from its server each time, with the visitor's own credentials.
import type { Visitor } from '../../platform/identity/visitor.ts';
import { VIEW_MIME_TYPE, type ViewContent } from '../../protocol/views.ts';
import type { Resource } from '../../tools/source.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { isObject, type Json } from '../../util/json.ts';
import { readBlockReason } from '../approvals/access-state.ts';
import { authorize } from '../approvals/authorize.ts';
import { REFUSAL_REASONS } from '../approvals/reasons.ts';
import { isFirstParty } from '../approvals/trust.ts';
import type { TurnServices } from '../turn/services.ts';
import { admitDomains } from './domains.ts';
import { serverFailed, serverOf, type ViewServer } from './server.ts';
import { readViewData, type StoredView } from './stored-view.ts';

type Services = Pick<TurnServices, 'store' | 'settings' | 'sourcesFor'>;

/** A view opens only while the visitor could still use the tool whose result it shows. */
async function usableServer({ store, settings, sourcesFor }: Services, visitor: Visitor, view: StoredView) {
  const channel = 'chat';
  const server = serverOf(view, await sourcesFor(visitor, { chatId: view.chatId, channel, onNotice() {} }));
  const listing = await server.list({ signal: new AbortController().signal }).catch(serverFailed);
  const tool = listing.tools.find(({ name }) => name === view.tool);
  if (!tool) throw new TurnpikeError('view_unavailable', `${server.name} no longer has the tool of this view.`);
  const blocked = await readBlockReason(store.db, visitor, server);
  const blockReason = blocked === 'writes_paused' ? undefined : blocked;
  const { capabilities } = visitor;
  const verdict = authorize(tool, server, { channel, capabilities, rules: settings.rules, blockReason });
  if (verdict.kind === 'refuse') throw new TurnpikeError('forbidden', REFUSAL_REASONS[verdict.reason]);
  return server;
}

export async function readViewResource(
  services: Services,
  visitor: Visitor,
  view: StoredView,
  uri: string,
): Promise<Resource[]> {
  return (await usableServer(services, visitor, view)).readResource(uri).catch(serverFailed);
}

const isPage = ({ mimeType }: Resource) =>
  String(mimeType).replace(/[\s"]/g, '').toLowerCase().includes(VIEW_MIME_TYPE);

async function readPage(server: ViewServer, uri: string): Promise<{ html: string; declared?: Json }> {
  const { text, blob, _meta } = (await server.readResource(uri).catch(serverFailed)).find(isPage) ?? {};
  const html = typeof blob === 'string' ? Buffer.from(blob, 'base64').toString() : text;
  if (typeof html !== 'string') {
    throw new TurnpikeError('view_unavailable', `${server.name} sent no page of the type ${VIEW_MIME_TYPE}.`);
  }
  return { html, declared: isObject(_meta) && isObject(_meta.ui) ? _meta.ui.csp : undefined };
}

export async function openView(
  services: Services,
  visitor: Visitor,
  view: StoredView,
): Promise<Omit<ViewContent, 'framePath'>> {
  const { rules, views } = services.settings;
  const { id, title, resourceUri } = view;
  const server = await usableServer(services, visitor, view);
  const [data, { html, declared }] = await Promise.all([
    readViewData(services.store.db, view),
    readPage(server, resourceUri),
  ]);
  const allowed = isFirstParty(rules, server) ? undefined : (views.domains[server.ruleName] ?? []);
  const source = { kind: server.traits.kind, name: server.name };
  return { id, title, resourceUri, source, html, ...admitDomains(declared, allowed), ...data };
}
