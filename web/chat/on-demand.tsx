import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Button, Callout } from '../ui/controls.tsx';
import { Icon } from '../ui/icon.tsx';
import { useChatContext } from './context.ts';
import type { Loader } from './loader.ts';
import type { Mount } from './mountable.tsx';

/** Loads a file on first use. After a failure it tries again when the network is back, or on `retry`. */
export function useCode<Code>(loader: Loader<Code>, wanted = true) {
  const { client } = useChatContext().assistant;
  const [state, setState] = useState<'loading' | 'loaded' | 'failed'>(loader.code ? 'loaded' : 'loading');
  const retry = () => setState('loading');
  useEffect(() => {
    if (wanted && state === 'loading') {
      loader.load(client).then(
        () => setState('loaded'),
        () => setState('failed'),
      );
    }
    if (state !== 'failed') return;
    addEventListener('online', retry);
    return () => removeEventListener('online', retry);
  }, [state, wanted]);
  return { code: loader.code, failed: state === 'failed', retry };
}

interface OnDemandProps<Views, Name extends keyof Views> {
  loader: Loader<{ views: Views }>;
  view: Name;
  props: Views[Name] extends Mount<infer Props> ? Props : never;
  class?: string;
}

/** Draws one of the `views` of a file that is loaded on first use. Give it a new `key` to change the view. */
export function OnDemand<Views, Name extends keyof Views>({
  loader,
  view,
  props,
  class: name,
}: OnDemandProps<Views, Name>) {
  const context = useChatContext();
  const { t } = context;
  const box = useRef<HTMLDivElement>(null);
  const { code, failed, retry } = useCode(loader);
  const mount = code?.views[view] as Mount<unknown> | undefined;
  useLayoutEffect(() => mount?.(box.current as HTMLElement, context, props));
  useLayoutEffect(() => {
    const container = box.current as HTMLElement;
    return () => mount?.(container, context);
  }, [mount]);

  if (mount) return <div key="view" ref={box} class={name} />;
  return (
    <div key="pending" class={`pending ${name ?? ''}`}>
      {failed ? (
        <Callout tone="danger" action={<Button onClick={retry}>{t('retry')}</Button>}>
          {t('loadFailed')}
        </Callout>
      ) : (
        <p class="activity late">
          <Icon name="spinner" />
          {t('loading')}
        </p>
      )}
    </div>
  );
}
