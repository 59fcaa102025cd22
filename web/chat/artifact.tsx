import { useEffect, useRef, useState } from 'preact/hooks';
import type { ArtifactView } from '../../src/sdk/client/index.ts';
import { Button, Callout } from '../ui/controls.tsx';
import { askForRoom } from '../ui/room.ts';
import { Verbatim } from '../ui/verbatim.tsx';
import { useChatContext } from './context.ts';

/** A table, chart or file. Its code and its content are fetched when it first comes into view. */
export function Artifact({ artifact: { id, kind, title } }: { artifact: ArtifactView }) {
  const { assistant, t, loaders } = useChatContext();
  const box = useRef<HTMLDivElement>(null);
  const [failure, setFailure] = useState<{ code?: string }>();
  const [attempt, setAttempt] = useState(0);

  useEffect(() => {
    const container = box.current as HTMLElement;
    const removed = new AbortController();
    const { client } = assistant;
    const observer = new IntersectionObserver(async (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      try {
        const [code, content] = await Promise.all([loaders.artifacts.load(client), client.artifact(id)]);
        code.show(container, content, t, removed.signal);
        askForRoom(container.querySelector('.rows'));
        setFailure(undefined);
      } catch (error) {
        setFailure(Object(error));
      }
    });
    observer.observe(container);
    return () => {
      observer.disconnect();
      removed.abort();
    };
  }, [attempt]);

  const gone = failure?.code === 'not_found';
  return (
    <figure class="artifact" data-kind={failure ? undefined : kind}>
      <figcaption>
        <Verbatim text={title} />
      </figcaption>
      <div ref={box} />
      {failure && (
        <Callout action={!gone && <Button onClick={() => setAttempt(attempt + 1)}>{t('retry')}</Button>}>
          {t(gone ? 'artifactGone' : 'artifactFailed')}
        </Callout>
      )}
    </figure>
  );
}
