import { createEgress, type Egress } from '../../infra/egress/index.ts';
import { createHostClient, type HostClient, HostError } from '../../sdk/host/index.ts';
import { digestOf, newArticleSchema } from '../../tools/knowledge/article.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { httpUrlSchema, parseOrRefuse } from '../../util/validation.ts';
import { progressOn } from '../progress.ts';
import { serverAndKey } from '../terminal/connect.ts';
import { printable } from '../terminal/printable.ts';
import { type ArticleSource, AT_ONCE } from './article-source.ts';
import { articlesInFolder, type Publication } from './folder.ts';

export interface SyncOptions extends Publication {
  tenant?: string;
  server?: string;
  keep?: boolean;
  dryRun?: boolean;
}

type Knowledge = HostClient['knowledge'];
type Outcome = 'added' | 'changed' | 'unchanged' | 'deleted' | 'skipped' | 'failed';
/** `note` says why an article failed, or what is missing from one that was sent. */
type Result = { outcome: Outcome; note?: string };
type Report = Map<string, Result>;

const refuse = (message: string) => new TurnpikeError('invalid_setting', message);
const urlIn = (text: string, name: string) => parseOrRefuse(httpUrlSchema, text, 'invalid_setting', () => name);

/** Makes a server's articles match a folder or a sitemap, and prints what it did. Returns the exit code. */
export async function syncKnowledge(source: string, options: SyncOptions): Promise<number> {
  const egress = createEgress({ env: process.env, devNetworks: [] });
  try {
    const sources = await listSources(source, options, egress);
    const report = await sync(connectTo(options), sources, options);
    print(report, options);
    return [...report.values()].some(({ outcome }) => outcome === 'failed') ? 1 : 0;
  } catch (error) {
    if (!(error instanceof HostError)) throw error;
    throw refuse(
      `${error.message}${error.code === 'unreachable' ? ' Start it with "turnpike serve", or give --server.' : ''}`,
    );
  } finally {
    await egress.close();
  }
}

async function listSources(source: string, options: SyncOptions, egress: Egress): Promise<ArticleSource[]> {
  const baseUrl = options.baseUrl === undefined ? undefined : urlIn(options.baseUrl, '--base-url');
  if (!/^\s*https?:\/\//i.test(source)) return articlesInFolder(source, { ...options, baseUrl });
  const { articlesInSitemap } = await import('./sitemap.ts');
  return articlesInSitemap(urlIn(source, 'The sitemap'), egress.dispatcher('internal'), baseUrl);
}

function connectTo({ server, tenant }: SyncOptions): Knowledge {
  // An unset variable must not turn one tenant's articles into everyone's.
  if (tenant?.trim() === '') throw refuse('--tenant is empty.');
  const { origin, key } = serverAndKey(server, process.env);
  if (!key) {
    throw refuse(
      `There is no key for ${origin}. Set TURNPIKE_HOST_API_KEY, or start "turnpike serve" in this folder first.`,
    );
  }
  const client = createHostClient({ url: origin, hostKey: key });
  return (tenant === undefined ? client : client.tenant(tenant)).knowledge;
}

async function sync(knowledge: Knowledge, sources: ArticleSource[], { keep, dryRun }: SyncOptions): Promise<Report> {
  const stored = new Map<string, string>();
  for await (const { id, digest } of knowledge.list({ limit: 500 })) stored.set(id, digest);

  async function send({ id, read }: ArticleSource): Promise<Result> {
    const content = await read();
    if (!content) return { outcome: 'skipped' };
    const { gaps, ...fields } = content;
    const article = parseOrRefuse(newArticleSchema, fields);
    if (digestOf(article) === stored.get(id)) return { outcome: 'unchanged' };
    if (!dryRun) await knowledge.put(id, article);
    return { outcome: stored.has(id) ? 'changed' : 'added', note: gaps?.join(' ') };
  }

  const report: Report = new Map();
  const progress = progressOn(process.stderr, 'Syncing');
  const queue = sources.values();
  const lanes = Array.from({ length: AT_ONCE }, async () => {
    for (const source of queue) {
      try {
        report.set(source.id, await send(source));
      } catch (error) {
        // Any other refusal is the server's own trouble, which every article would meet.
        if (error instanceof HostError && ![413, 422].includes(error.status)) throw error;
        report.set(source.id, { outcome: 'failed', note: (error as Error).message });
      }
      progress.update(report.size, sources.length);
    }
  });
  await Promise.all(lanes).finally(progress.clear);

  // An article that could not be read this time keeps its stored version.
  const isPresent = (id: string) => (report.get(id)?.outcome ?? 'skipped') !== 'skipped';
  if (!sources.some(({ id }) => isPresent(id))) throw refuse('No article was found there, so nothing was changed.');
  const wasRead = [...report.values()].some(({ outcome }) => outcome !== 'failed' && outcome !== 'skipped');
  for (const id of keep || !wasRead ? [] : [...stored.keys()].filter((id) => !isPresent(id))) {
    if (!dryRun) await knowledge.delete(id);
    report.set(id, { outcome: 'deleted' });
  }
  return report;
}

function print(report: Report, { dryRun }: SyncOptions): void {
  const counts: Record<Outcome, number> = { added: 0, changed: 0, unchanged: 0, deleted: 0, skipped: 0, failed: 0 };
  for (const [id, { outcome, note }] of report) {
    counts[outcome] += 1;
    if (note) console.error(printable(`${outcome}: ${id}: ${note}`));
    else if (outcome === 'deleted' || outcome === 'skipped' || (dryRun && outcome !== 'unchanged')) {
      console.log(printable(`${outcome}: ${id}`));
    }
  }
  const summary = Object.entries(counts).map(([outcome, count]) => `${count.toLocaleString('en')} ${outcome}`);
  console.log(`Articles: ${summary.join(', ')}.${dryRun ? ' This was a dry run, so nothing was changed.' : ''}`);
}
