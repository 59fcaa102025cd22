import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { at, cellsOf, found, read, samplesIn } from '../../support/manual.ts';

/** What a fragment takes for granted. Turnpike's own objects have their real types, and the reader's are `any`. */
const EVERYWHERE = `
  import 'turnpike/element';
  import 'turnpike/app-element';
  declare global {
    const createHostClient: typeof import('turnpike/host').createHostClient;
    const turnpike: import('turnpike/host').HostClient & Pick<import('turnpike').Turnpike, 'handler'>;
    const client: import('turnpike/client').Client;
    const chat: HTMLElementTagNameMap['turnpike-chat'];
    const element: HTMLElementTagNameMap['turnpike-app'];
    const url: string, hostKey: string, turnpikeUrl: string, chatId: string, token: string, header: string;
    const app: any, express: any, req: any, res: any, response: any, requireSignIn: any;
    const user: any, shop: any, order: any, ordersOf: any, findUser: any, tokenFor: any, MCP_URL: any, file: any;
    const table: any, cart: any, input: any, openOrder: any, render: any, askTheVisitor: any, askTheUser: any;
    const getToken: any, tools: any, clientTools: any, handlers: any;
    interface Document { modelContext: any }
  }`;

const ON_PAGE = {
  'docs/mcp.md': 'declare const server: any, inputSchema: any, getStock: any, review: string;',
  'docs/approvals.md': `import { z } from 'zod'; declare const server: any, refund: any;`,
  'docs/connectors.md': 'declare const button: any;',
  'docs/knowledge.md': 'declare const markdown: string;',
  'docs/conversations.md': 'declare const helpdesk: any;',
  'docs/views.md': 'declare const server: any, orders: any, html: string, id: string, frame: any, showCard: any;',
  'docs/scripts.md': 'declare const show: any;',
  'docs/files.md': `declare const chat: import('turnpike/client').Chat;`,
  'docs/front-ends.md': `
    import { HttpAgent } from '@ag-ui/client';
    import { useChat } from '@ai-sdk/react';
    import { DefaultChatTransport, lastAssistantMessageIsCompleteWithApprovalResponses,
      lastAssistantMessageIsCompleteWithToolCalls } from 'ai';`,
  'docs/demo.md': `
    import type { SalesView } from ${JSON.stringify(at('demo/shop/views.ts'))};
    import { call, type Rule } from ${JSON.stringify(at('demo/stand-in/rule.ts'))};`,
};

/** Fair in JavaScript: no annotation, a value that may be missing, a widened literal, and a fragment's `return`. */
const ONLY_TYPESCRIPT_MINDS =
  /possibly '(null|undefined)'|'undefined' is not assignable|implicitly has an 'any' type|'string' is not assignable to type '"|'return' statement/;

/** Code that compiles only if the tables of events have each type, field and notice, and no other. */
function eventsReference() {
  const [events, notices] = /\n## Events\n(.*?)\n###/s.exec(read('docs/chat-api.md'))[1].split("| A notice's");
  const namesIn = (cell) => found(cell, /`(.*?)`/g).flatMap((names) => names.split(', '));
  const record = (names) => `{ ${names.map((name) => `'${name.replace('?', '')}': ${name.endsWith('?')}`)} }`;
  const rows = cellsOf(events).slice(1);
  const table = rows.flatMap(([types, fields]) =>
    namesIn(types).map((type) => `'${type}': ${record(namesIn(fields))}`),
  );
  return `
    import type { ChatEvent } from 'turnpike/client';
    type Named<Event, Type> = Event extends { type: infer Own } ? (Type extends Own ? Event : never) : never;
    type Keys<Event> = Event extends unknown ? Exclude<keyof Event, 'type' | 'chatId' | 'messageId'> : never;
    type MayBeAbsent<Event> = { [Key in Keys<Event>]: [Event] extends [Record<Key, unknown>] ? false : true };
    const events: { [Type in ChatEvent['type']]: MayBeAbsent<Named<ChatEvent, Type>> } = { ${table.join(',\n')} };
    const notices: Record<Named<ChatEvent, 'notice'>['code'], false> =
      ${record(cellsOf(notices).flatMap(([codes]) => namesIn(codes)))};`;
}

/** Type-checks the manual's scripts against the package that is installed in `project`, and returns the complaints. */
export function compileSamples(project) {
  const folder = join(project, 'samples');
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  for (const name of ['ai', '@ai-sdk', '@ag-ui']) {
    symlinkSync(at(`node_modules/${name}`), join(folder, 'node_modules', name));
  }
  const samples = [
    { place: 'what fragments take for granted', language: 'ts', code: EVERYWHERE },
    { place: 'docs/chat-api.md: Events', language: 'exact', code: eventsReference() },
    // These two guides show the files in examples/, which other tests run.
    ...samplesIn('js', 'ts').filter(({ page }) => !['docs/hosts.md', 'docs/apps.md'].includes(page)),
  ];
  const files = samples.map(({ page, code }, index) => {
    const file = join(folder, `${index}.mts`);
    writeFileSync(file, `${ON_PAGE[page] ?? ''}\n${code}\nexport {};`);
    return file;
  });
  const program = ts.createProgram(files, {
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ES2023,
    strict: true,
    allowImportingTsExtensions: true,
    typeRoots: [join(project, 'node_modules/@types')],
    types: ['node'],
  });
  return samples.flatMap(({ place, language }, index) => {
    const file = program.getSourceFile(files[index]);
    return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]
      .map(({ messageText }) => `${place}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`)
      .filter((complaint) => language !== 'js' || !ONLY_TYPESCRIPT_MINDS.test(complaint));
  });
}
