// Sends the visitor to a provider, in a popup or this tab. The reply comes back by `postMessage` or in the URL's fragment.
import { SIGN_IN_MESSAGE, type SignInReply } from '../../protocol/connectors.ts';
import { ClientError } from './errors.ts';
import { withStorage } from './storage.ts';

interface Popup {
  closed: boolean;
  opener: unknown;
  close(): void;
  postMessage(message: unknown, origin: string): void;
}

type Listener = (event: { origin: string; data?: { type?: string; reply?: SignInReply } }) => void;

/** As much of `window` as is used here, since the package's types need no DOM. */
interface Page {
  top: unknown;
  location?: { href: string; hash: string; replace(url: string): void };
  history: { state: unknown; replaceState(state: unknown, title: string, url?: string): void };
  document: { createElement(name: 'a'): { click(): void } };
  open(url: string, name: string, features: string): Popup | null;
  close(): void;
  addEventListener(type: 'message', listener: Listener, options: { signal: AbortSignal }): void;
}

const page = globalThis as unknown as Page;

const FRAGMENT = `#${SIGN_IN_MESSAGE}=`;
const ASK_EVERY_MS = 200;

/** Read as this module loads, since a page's router may soon drop a fragment that it does not know. */
let arrivedWith = page.location?.hash.startsWith(FRAGMENT) ? page.location.hash.slice(FRAGMENT.length) : undefined;

/** Opens the window while the click still counts, before its address is known. */
export function openSignInWindow() {
  const name = `${SIGN_IN_MESSAGE}-${Math.random().toString(36).slice(2)}`;
  const popup = page.open('', name, 'popup,width=520,height=720');
  // Providers refuse to be framed.
  if (!popup && page.top !== page)
    throw new ClientError('sign_in_failed', 'Allow popups for this page, then try again.');

  return {
    close: () => popup?.close(),

    /** Resolves with the reply, if it comes by message. Listens until `signal` aborts. */
    visit(url: string, state: string, signal: AbortSignal): Promise<SignInReply> {
      if (popup?.closed) throw new ClientError('sign_in_failed', 'The sign-in window was closed.');
      if (!popup)
        withStorage(({ sessionStorage }) => sessionStorage.setItem(SIGN_IN_MESSAGE, page.location?.href ?? ''));
      // The reply goes only to the page that the browser names as the referrer, whatever this page's own policy is.
      const link = { href: popup ? `${url}&popup` : url, target: popup ? name : '_self', referrerPolicy: 'unsafe-url' };
      Object.assign(page.document.createElement('a'), link).click();
      // With an opener, the provider could send this tab to another address.
      if (popup) popup.opener = null;

      const { origin } = new URL(url);
      const asking = setInterval(() => popup?.postMessage({ type: SIGN_IN_MESSAGE, state }, origin), ASK_EVERY_MS);
      signal.addEventListener('abort', () => clearInterval(asking));
      return new Promise((resolve) => {
        const listener: Listener = ({ origin: sender, data }) => {
          if (sender === origin && data?.type === SIGN_IN_MESSAGE && data.reply?.state === state) resolve(data.reply);
        };
        page.addEventListener('message', listener, { signal });
      });
    },
  };
}

const withoutFragment = (url: string) => url.split('#')[0];

/** Where this tab was when it left for the provider. */
const placeBefore = () => withStorage(({ sessionStorage }) => sessionStorage.getItem(SIGN_IN_MESSAGE)) ?? '';

/** Takes a sign-in's reply out of the address, and says whether this page was loaded with one that is still unused. */
export function noticeSignInReply(): boolean {
  const { location, history } = page;
  if (location?.hash.startsWith(FRAGMENT)) {
    const [before, here] = [placeBefore(), withoutFragment(location.href)];
    // A navigation, so that a router which lives in the fragment hears of it.
    if (before.startsWith(`${here}#`)) location.replace(before);
    else history.replaceState(history.state, '', here);
  }
  return arrivedWith !== undefined;
}

function readReply(fragment: string): SignInReply & { popup: boolean } {
  try {
    return { ...JSON.parse(decodeURIComponent(fragment)) };
  } catch {
    throw new ClientError('unknown_sign_in', 'The address of this sign-in is incomplete. Start again.');
  }
}

/** `leave` closes a popup. In a tab to which the browser gave only its origin, it goes back to the page that began. */
export function takeSignInReply(): { reply: SignInReply; inPopup: boolean; leave(): void } | undefined {
  const { location } = page;
  const json = noticeSignInReply() && arrivedWith;
  arrivedWith = undefined;
  if (!json || !location) return undefined;
  const { popup: inPopup, ...reply } = readReply(json);
  const before = placeBefore();
  withStorage(({ sessionStorage }) => sessionStorage.removeItem(SIGN_IN_MESSAGE));
  return {
    reply,
    inPopup,
    leave() {
      if (inPopup) page.close();
      else if (before && withoutFragment(before) !== withoutFragment(location.href)) location.replace(before);
    },
  };
}
