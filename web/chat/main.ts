import { defineChatElement } from './element.tsx';

// A server that renders the host's pages imports this too, and a page may load it twice.
if (globalThis.customElements && !customElements.get('turnpike-chat')) defineChatElement();
