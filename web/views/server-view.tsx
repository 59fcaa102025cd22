import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ToolPart } from '../../src/sdk/client/index.ts';
import type { OpenView } from '../../src/sdk/client/views.ts';
import { useChatContext } from '../chat/context.ts';
import { Button, Callout, IconButton } from '../ui/controls.tsx';
import { Icon } from '../ui/icon.tsx';
import { Verbatim } from '../ui/verbatim.tsx';
import { showFrame } from './frame.ts';
import { FIRST_HEIGHT, useSteadyHeight } from './height.ts';
import { type Approval, ViewCard, ViewLink } from './requests.tsx';
import type { ViewStringName } from './strings.ts';

type Failure = 'failed' | 'gone' | 'navigated';

interface RunningProps {
  view: OpenView;
  isFull: boolean;
  setFull(isFull: boolean): void;
  onFailure(failure: Failure): void;
}

/** The frame, and under it whatever its view asks of the visitor. */
function Running({ view, isFull, setFull, onFailure }: RunningProps) {
  const { assistant, t } = useChatContext<ViewStringName>();
  const stage = useRef<HTMLDivElement>(null);
  const [height, askForHeight] = useSteadyHeight(stage);
  const [approval, setApproval] = useState<Approval>();
  const [link, setLink] = useState<string>();
  const latest = useRef({ isFull, approval });
  latest.current = { isFull, approval };

  useLayoutEffect(() => {
    const box = stage.current as HTMLElement;
    const focused = () => (box.getRootNode() as ShadowRoot).activeElement;
    const displayMode = () => (latest.current.isFull ? 'fullscreen' : 'inline');
    let suggested = '';
    const remove = showFrame(box, assistant.client, view, {
      title: t('view.title', { title: view.title, source: view.source.name }),
      displayMode,
      onFailure: () => onFailure('failed'),
      onNavigated: () => onFailure('navigated'),
      setHeight: (pixels) => latest.current.isFull || askForHeight(pixels),
      offerLink: setLink,
      approve: (call) =>
        new Promise((resolve) => {
          setApproval({
            call: { ...call, type: 'tool' },
            decide(decision) {
              setApproval(undefined);
              resolve(decision);
            },
          });
        }),
      setDisplayMode(mode) {
        // Only a visitor who is using the view lets it cover the page, and never while its card waits.
        const isInUse = box.contains(focused()) && navigator.userActivation?.isActive && !latest.current.approval;
        if (!isInUse || (mode !== 'inline' && mode !== 'fullscreen')) return displayMode();
        setFull(mode === 'fullscreen');
        return mode;
      },
      suggestMessage(text) {
        const typed = assistant.draft.replace(suggested, '').trim();
        // It could otherwise slip in just before the visitor sends their own words.
        if (typed && focused()?.matches('textarea')) throw new Error('The user is writing a message.');
        suggested = text;
        assistant.setDraft(typed ? `${typed}\n${text}` : text);
        setFull(false);
      },
    });
    return () => {
      remove();
      latest.current.approval?.decide('deny');
    };
  }, []);

  const reached = [...new Set(Object.values(view.csp).flat())];
  // An entry that is no address is the server's own text, which has no place outside its frame.
  const blocked = view.blockedDomains.filter((entry) => /^[\w*.:/-]+$/.test(entry));
  const hosts = (origins: string[]) => ({
    domains: origins.map((origin) => origin.replace(/^\w+:\/\//, '')).join(', '),
  });
  return (
    <>
      <div ref={stage} class="view-stage" style={{ height: isFull ? undefined : `${height}px` }} />
      {reached.length > 0 && <p class="muted">{t('view.reaches', hosts(reached))}</p>}
      {blocked.length > 0 && <p class="muted">{t('view.blocked', hosts(blocked))}</p>}
      <span class="visually-hidden" aria-live="polite">
        {(approval || link) && t('view.asks')}
      </span>
      {approval && <ViewCard {...approval} />}
      {link && !approval && <ViewLink url={link} onDone={() => setTimeout(() => setLink(undefined))} />}
    </>
  );
}

/** A server's own interface for a call's result. It is fetched when it first comes into sight. */
export function ServerView({ id, call: { title, source } }: { id: string; call: ToolPart }) {
  const { assistant, t } = useChatContext<ViewStringName>();
  const figure = useRef<HTMLElement>(null);
  const [view, setView] = useState<OpenView | Failure>();
  const [wantsFull, setFull] = useState(false);
  const isFull = wantsFull && typeof view === 'object';
  const retry = () => setView(undefined);

  useEffect(() => {
    if (view === 'failed') {
      addEventListener('online', retry);
      return () => removeEventListener('online', retry);
    }
    if (view) return;
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      assistant.client.views.open(id).then(setView, ({ code }) => setView(code === 'not_found' ? 'gone' : 'failed'));
    });
    observer.observe(figure.current as HTMLElement);
    return () => observer.disconnect();
  }, [view]);

  // A popover rises above the whole page without moving in the document, which would load the frame again.
  useLayoutEffect(() => void (isFull && figure.current?.showPopover()), [isFull]);

  function onKeyDown(event: KeyboardEvent) {
    if (!isFull || event.key !== 'Escape') return;
    event.stopPropagation();
    setFull(false);
  }

  return (
    <figure ref={figure} class="server-view" popover={isFull ? 'manual' : undefined} onKeyDown={onKeyDown}>
      <figcaption>
        <span class="name">
          <Verbatim text={source?.name ?? ''} />
          <span class="muted">
            {' · '}
            <Verbatim text={title} />
          </span>
        </span>
        {source?.kind === 'app' && <span class="badge">{t('app')}</span>}
        {typeof view === 'object' && (
          <IconButton
            icon={isFull ? 'close' : 'expand'}
            label={t(isFull ? 'view.collapse' : 'view.expand')}
            onClick={() => setFull(!isFull)}
          />
        )}
      </figcaption>
      {!view && (
        <p class="view-stage activity" style={{ height: `${FIRST_HEIGHT}px` }}>
          <Icon name="spinner" />
          {t('loading')}
        </p>
      )}
      {typeof view === 'string' && (
        <Callout action={view !== 'gone' && <Button onClick={retry}>{t('retry')}</Button>}>{t(`view.${view}`)}</Callout>
      )}
      {typeof view === 'object' && <Running view={view} isFull={isFull} setFull={setFull} onFailure={setView} />}
    </figure>
  );
}
