import type { Client } from '../../src/sdk/client/index.ts';
import { ViewBridge, type ViewHost } from '../../src/sdk/client/view-bridge.ts';
import type { OpenView } from '../../src/sdk/client/views.ts';
import { MAX_INLINE_HEIGHT } from './height.ts';
import { themeAt, watchTheme } from './theme.ts';

const TEARDOWN_MS = 500;
/** A frame that the page's policy or the network has stopped still fires `load`, but says nothing after it. */
const SILENCE_MS = 5_000;

export interface FrameHost extends Omit<ViewHost, 'post' | 'context' | 'onLoad'> {
  title: string;
  displayMode(): string;
  onFailure(): void;
}

/** Moving keeps a frame alive, so that its view can hear of its removal. A browser that cannot move one drops it at once. */
async function tearDown(frame: HTMLIFrameElement, bridge: ViewBridge): Promise<void> {
  const agreed = bridge.close();
  if (frame.isConnected) {
    frame.hidden = true;
    (frame.getRootNode() as { moveBefore?(node: Node, child: null): void }).moveBefore?.(frame, null);
  }
  await Promise.race([agreed, new Promise((resolve) => setTimeout(resolve, TEARDOWN_MS))]);
  frame.remove();
}

/** Runs a view in a frame inside `stage`. Returns the function that removes it. */
export function showFrame(stage: HTMLElement, client: Client, view: OpenView, host: FrameHost): () => void {
  const frame = Object.assign(document.createElement('iframe'), { title: host.title, referrerPolicy: 'no-referrer' });
  frame.sandbox.add('allow-scripts');
  frame.src = view.frameUrl;
  const removed = new AbortController();
  let hasLoaded = false;

  function layout() {
    const displayMode = host.displayMode();
    const height = displayMode === 'inline' ? { maxHeight: MAX_INLINE_HEIGHT } : { height: stage.clientHeight };
    return { displayMode, containerDimensions: { width: stage.clientWidth, ...(height as object) } };
  }
  const { locale, timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const bridge = new ViewBridge(client, view, {
    ...host,
    post: (message) => frame.contentWindow?.postMessage(message, '*'),
    context: () => ({
      ...themeAt(stage),
      ...layout(),
      availableDisplayModes: ['inline', 'fullscreen'],
      platform: 'web',
      locale,
      timeZone,
    }),
    onLoad() {
      hasLoaded = true;
    },
  });
  const onMessage = ({ source, data }: MessageEvent) =>
    source && source === frame.contentWindow && bridge.receive(data);
  addEventListener('message', onMessage);
  frame.onload = () => setTimeout(() => hasLoaded || removed.signal.aborted || host.onFailure(), SILENCE_MS);

  let knownLayout = JSON.stringify(layout());
  const resizes = new ResizeObserver(() => {
    const before = knownLayout;
    knownLayout = JSON.stringify(layout());
    if (knownLayout !== before) bridge.updateContext(layout());
  });
  resizes.observe(stage);
  watchTheme(stage, () => bridge.updateContext(themeAt(stage)), removed.signal);
  stage.append(frame);

  return () => {
    removed.abort();
    resizes.disconnect();
    void tearDown(frame, bridge).then(() => removeEventListener('message', onMessage));
  };
}
