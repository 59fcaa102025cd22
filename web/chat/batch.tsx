import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ToolPart } from '../../src/sdk/client/index.ts';
import { useChatContext } from './context.ts';
import { loadBatchCard } from './on-demand.ts';

/** The place of the one card for many calls, whose code is fetched when it is first needed. */
export function Batch({ calls, onFailure }: { calls: ToolPart[]; onFailure(): void }) {
  const context = useChatContext();
  const box = useRef<HTMLDivElement>(null);
  const [code, setCode] = useState<Awaited<ReturnType<typeof loadBatchCard>>>();
  useEffect(() => void context.assistant.client.origin().then(loadBatchCard).then(setCode, onFailure), []);
  useLayoutEffect(() => code?.show(box.current as HTMLElement, context, calls));
  useLayoutEffect(() => {
    const container = box.current as HTMLElement;
    return () => code?.show(container, context, []);
  }, [code]);
  return <div ref={box} />;
}
