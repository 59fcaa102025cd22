import type { ComponentChildren } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { Button, Callout } from '../../ui/controls.tsx';
import { Icon } from '../../ui/icon.tsx';
import { Verbatim } from '../../ui/verbatim.tsx';
import type { Loading } from '../data.ts';
import { humanize } from '../format.ts';

interface Block {
  title: string;
  about?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

/** A new page takes the focus, which tells a screen reader that it has arrived. */
export function Page({ title, about, actions, children, parent, tags }: Block & PageExtras) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    scrollTo(0, 0);
    heading.current?.focus({ preventScroll: true });
  }, []);
  useEffect(() => {
    document.title = `${title} · Turnpike`;
  }, [title]);
  return (
    <>
      {parent && (
        <a class="parent" href={`#/${parent}`}>
          <Icon name="back" />
          {humanize(parent)}
        </a>
      )}
      <div class="heading">
        <div>
          <div class="row">
            <h1 ref={heading} tabIndex={-1}>
              <Verbatim text={title} />
            </h1>
            {tags}
          </div>
          {about && <p>{about}</p>}
        </div>
        <div class="row">{actions}</div>
      </div>
      {children}
    </>
  );
}

interface PageExtras {
  parent?: 'apps' | 'tenants' | 'conversations';
  tags?: ComponentChildren;
}

export function Section({ title, about, actions, children }: Block) {
  return (
    <section class="section" aria-label={title}>
      <div class="heading">
        <div>
          <h2>{title}</h2>
          {about && <p>{about}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

export function Tabs({ label, base, names, shown }: { label: string; base: string; names: string[]; shown?: string }) {
  return (
    <nav class="tabs" aria-label={label}>
      {names.map((name) => (
        <a key={name} href={`#${base}/${name}`} aria-current={name === shown ? 'page' : undefined}>
          {humanize(name)}
        </a>
      ))}
    </nav>
  );
}

interface LoadedProps<Value> {
  data: Omit<Loading<Value>, 'update'>;
  children(value: Value): ComponentChildren;
}

export function Loaded<Value>({ data, children }: LoadedProps<Value>) {
  const failure = data.error && !data.busy && (
    <Callout tone="danger" action={<Button onClick={data.reload}>Try again</Button>}>
      {data.error}
    </Callout>
  );
  const loading = !failure && (
    <p class="empty" aria-busy="true">
      Loading…
    </p>
  );
  return (
    <>
      {failure}
      {data.value === undefined ? loading : children(data.value)}
    </>
  );
}
