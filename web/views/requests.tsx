// What a view asks of the visitor. It is drawn outside the frame, where the view can neither draw nor click.
import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Decision, ToolPart } from '../../src/sdk/client/index.ts';
import { Card } from '../chat/card.tsx';
import { useChatContext } from '../chat/context.ts';
import { Callout, IconButton } from '../ui/controls.tsx';
import type { ViewStringName } from './strings.ts';

/** A view chooses when these appear, and could aim one at a click that is already on its way. */
const SETTLE_MS = 500;

function Settling({ children }: { children: ComponentChildren }) {
  const [isSettled, setSettled] = useState(false);
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const request = box.current as HTMLElement;
    // A tall view would hide what the visitor's own click in it has led to.
    const { activeElement } = request.getRootNode() as ShadowRoot;
    if (request.parentElement?.contains(activeElement)) request.scrollIntoView({ block: 'nearest' });
    const timer = setTimeout(() => setSettled(true), SETTLE_MS);
    return () => clearTimeout(timer);
  }, []);
  return (
    <div ref={box} class="view-request" inert={!isSettled}>
      {children}
    </div>
  );
}

export interface Approval {
  call: ToolPart;
  decide(decision: Decision): void;
}

export const ViewCard = ({ call, decide }: Approval) => (
  <Settling key={call.toolCallId}>
    <Card call={call} waiting={[call]} onDecide={decide} />
  </Settling>
);

export function ViewLink({ url, onDone }: { url: string; onDone(): void }) {
  const { t } = useChatContext<ViewStringName>();
  return (
    <Settling key={url}>
      <Callout action={<IconButton icon="close" label={t('view.dismiss')} onClick={onDone} />}>
        {t('view.link')}
        <a class="view-link" href={url} title={url} target="_blank" rel="noopener noreferrer" onClick={onDone}>
          <strong>{new URL(url).host}</strong> {url}
        </a>
      </Callout>
    </Settling>
  );
}
