const HIDDEN = '[hidden]';
/** A shorter credential is not hidden, since it is too likely to be part of ordinary text. */
const SHORTEST_SECRET = 8;
const SECRET_NAME = /auth|token|key|secret|pass|access|credential|jwt|cookie|signature/i;
const AUTH_SCHEME = /^[a-z-]+ +/i;
/** If this follows the server's URL, the text is another address, such as a page of the same site, and is kept. */
const LONGER_ADDRESS = /^(?:[\w-]|[/.:]\w)/;

/** The server's URL and the credentials sent to it, which it may echo but nobody else may see. */
export class Secrets {
  readonly #url: string;
  readonly #credentials: string[] = [];
  #addresses?: string[];

  constructor(url: string) {
    this.#url = url;
  }

  /** Remembers a header or query parameter, if its name says that it is a credential. */
  addIfCredential(name: string, value: string): void {
    if (SECRET_NAME.test(name)) this.add(value.trim().replace(AUTH_SCHEME, ''));
  }

  add(credential: string): void {
    if (credential.length < SHORTEST_SECRET || this.#credentials.includes(credential)) return;
    this.#credentials.push(credential);
    if (/[^\w.~-]/.test(credential)) {
      this.#credentials.push(...withEscapedSlashes(credential), encodeURIComponent(Buffer.from(credential).toString()));
    }
  }

  scrub(text: string): string {
    if (text.length < SHORTEST_SECRET) return text;
    this.#addresses ??= this.#readUrl();
    let clean = text;
    for (const address of this.#addresses) {
      if (!clean.includes(address)) continue;
      clean = clean.replaceAll(address, (found, at: number, whole: string) =>
        LONGER_ADDRESS.test(whole.slice(at + found.length, at + found.length + 2)) ? found : HIDDEN,
      );
    }
    for (const credential of this.#credentials) {
      if (clean.includes(credential)) clean = clean.replaceAll(credential, HIDDEN);
    }
    return clean;
  }

  #readUrl(): string[] {
    const url = new URL(this.#url);
    if (url.search) for (const [name, value] of url.searchParams) this.addIfCredential(name, value);
    const bare = url.pathname.endsWith('/') ? url.pathname.slice(0, -1) : url.pathname;
    return [...new Set([this.#url, url.href, url.origin + bare])].flatMap(withEscapedSlashes);
  }
}

/** PHP escapes slashes when it writes JSON. */
const withEscapedSlashes = (text: string) => [text, text.replaceAll('/', '\\/')];
