import { defineChatElement } from './element.tsx';

// This module may be imported during server-side rendering, or loaded twice by a page.
if (globalThis.customElements && !customElements.get('turnpike-chat')) defineChatElement();
