import type { AppPage as ListedPage, OpenPage, PageToken } from '../../protocol/apps.ts';
import type { ToolPart } from './messages.ts';
import type { FramedPage, FrontendTool } from './page-tools.ts';
import type { Session } from './session.ts';

/** Limits that `<turnpike-app>` enforces itself, because its messages to the page do not pass through the server. */
export interface PageLimits {
  call_timeout_ms: number;
  result_chars: number;
  tools_chars: number;
}

export type AppPage = ListedPage & { limits: PageLimits };

export interface Apps {
  /** The installed apps that have a page. `host` is the origin of the page that will frame them. */
  list(host: string): Promise<AppPage[]>;
  /** A new token, which tells the app's page who has it open. */
  pageToken(clientId: string): Promise<PageToken>;
  /** Offers a page's tools to this client's chats. Returns a function that withdraws them. */
  offer(page: FramedPage): () => void;
}

export function apps(session: Session): Apps {
  return {
    list: async (host) =>
      (await session.json<{ apps: AppPage[] }>(`/sveda/apps?${new URLSearchParams({ host })}`)).apps,
    pageToken: (clientId) =>
      session.json(`/sveda/apps/${encodeURIComponent(clientId)}/session-token`, { method: 'POST' }),
    offer(page) {
      session.appPages.add(page);
      return () => void session.appPages.delete(page);
    },
  };
}

/** Pages that have tools, by installation. If an app is open in two frames, the later frame wins. */
function framedPages({ appPages }: Session): Map<string, FramedPage> {
  const withTools = [...appPages].filter(({ tools }) => tools.length > 0);
  return new Map(withTools.map((page) => [page.installationId, page]));
}

export function openPages(session: Session): OpenPage[] {
  return [...framedPages(session).values()].map(({ installationId, url, tools }) => ({ installationId, url, tools }));
}

/** The tool for a call to an app's page, if that page is still open. No other page may take its place. */
export function appPageTools(session: Session, { toolName, appPage }: ToolPart): FrontendTool[] {
  const page = appPage && framedPages(session).get(appPage.installationId);
  return page ? [{ name: toolName, run: (input, call) => page.run(appPage.tool, input, call) }] : [];
}
